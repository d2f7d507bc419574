//! Which fields hold a secret, by what the page says of them.

/// Names of a short code, without spaces. These also give away a number that follows them in a text.
const CODES: &str = "onetimecode onetimepassword verificationcode securitycode authcode authenticationcode digitcode \
    smscode logincode signincode accesscode recoverycode backupcode passcode cvc cvv 验证码";

/// Found anywhere in a hint, once its spaces are gone.
const STEMS: &str = "passw passphrase kennwort motdepasse contraseñ wachtwoord ароль 密码 パスワード \
    cardnum ccnum creditcard debitcard cardcode cardverif kartennummer rodecarte rodetarjeta \
    expir ccexp cardexp expdate expmonth expyear authenticator twofactor confirmationcode pincode \
    apikey secretkey clientsecret accesstoken authenticitytoken csrf xsrf";

/// Too short to look for inside other words.
const WORDS: &str = "otp totp mfa 2fa csc cvn pwd senha";

/// Ordinary words, as in "boarding pass" and "rolling pin", unless they are all of a hint.
const WHOLE: &str = "pin pass pw secret token exp mmyy mmyyyy cardno ccno";

pub struct Field<'a> {
    /// Its `type`.
    pub kind: &'a str,
    /// Its `autocomplete`, name, id, labels and the like, one on each line.
    pub hints: &'a str,
    /// The same of the group that it is in.
    pub group_hints: &'a str,
    pub value: &'a str,
    /// Zero if it has none.
    pub max_length: u32,
    /// How many fields of that length stand together, with this one.
    pub boxes: u32,
}

impl Field<'_> {
    pub fn is_secret(&self) -> bool {
        match self.kind {
            "password" => true,
            // It is never shown. But its value may be a product's name, which must not be masked all over the page.
            "hidden" => {
                names_secret(self.hints)
                    || is_token(self.value) && !self.value.starts_with(['/', '{']) && !self.value.starts_with("http")
            }
            // As in "Email for a password reset".
            "email" => false,
            _ => self.is_split() || names_secret(self.hints) || self.is_fragment() && names_secret(self.group_hints),
        }
    }

    /// A code with a box for each character, or a card with one for each four digits.
    fn is_split(&self) -> bool {
        matches!(self.boxes, 4..=10) && matches!(self.max_length, 1 | 4)
    }

    /// The legend "Expiry" speaks for a month, but "Change password" does not for a user's name.
    fn is_fragment(&self) -> bool {
        let is_number = self.value.bytes().all(|byte| byte.is_ascii_digit());
        matches!(self.max_length, 1..=6) || self.value.len() == 1 || is_number && !self.value.is_empty()
    }
}

fn names_secret(hints: &str) -> bool {
    hints.split('\n').filter(|hint| !hint.is_empty()).any(|hint| {
        let (joined, words) = words_of(hint);
        any_of(CODES, &|code| joined.contains(code))
            || any_of(STEMS, &|stem| joined.contains(stem))
            || any_of(WHOLE, &|whole| joined == whole)
            || any_of(&words, &|word| any_of(WORDS, &|listed| listed == word))
            || any_of(hint, &|word| word.starts_with("PIN") && word.len() < 5)
    })
}

/// Whether a number after this text is a code, as after "Your security code is".
pub fn announces_code(text: &str) -> bool {
    let (joined, _) = words_of(text);
    let subject = joined.strip_suffix("is").unwrap_or(&joined);
    any_of(CODES, &|code| subject.ends_with(code)) || subject.ends_with("yourcode") || subject.ends_with("otp")
}

/// A UUID, or long, with digits, and not words between hyphens.
pub fn is_token(text: &str) -> bool {
    let is_uuid = text.len() == 36 && text.bytes().all(|byte| byte == b'-' || byte.is_ascii_hexdigit());
    let is_random = |run: &[u8]| run.len() >= 20 && run.iter().any(u8::is_ascii_digit);
    is_uuid || text.as_bytes().split(|byte| b"- ".contains(byte)).any(is_random)
}

fn any_of(list: &str, test: &dyn Fn(&str) -> bool) -> bool {
    list.split(' ').any(test)
}

/// In lower case, without and with a space between words. `cardNumber` and `card_number` are two words each.
fn words_of(hint: &str) -> (String, String) {
    let (mut joined, mut words) = (String::new(), String::new());
    let mut previous = ' ';
    for letter in hint.chars() {
        let is_letter = letter.is_ascii_alphanumeric() || letter > '¿';
        if !is_letter || previous.is_ascii_lowercase() && !letter.is_ascii_lowercase() && letter.is_ascii() {
            words.push(' ');
        }
        if is_letter {
            joined.push(letter.to_ascii_lowercase());
            words.push(letter.to_ascii_lowercase());
        }
        previous = letter;
    }
    (joined, words)
}
