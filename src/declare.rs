//! The contract's declarations that need no JavaScript: string unions, and the keys of JSON text.
//!
//! Each also writes its TypeScript. The objects that cross are declared in `browser::contract`.

/// Adds to the generated `belay.d.ts`. None of it stays in the wasm.
macro_rules! typescript {
    ($($text:expr),* $(,)?) => {
        #[cfg(target_arch = "wasm32")]
        const _: () = {
            #[wasm_bindgen::prelude::wasm_bindgen(typescript_custom_section)]
            const TEXT: &str = concat!($($text),*);
        };
    };
}

/// Gives an enum's variants the names that they cross by.
macro_rules! strings {
    ($name:ident { $($variant:ident $(($inner:path))? = $text:literal,)* }) => {
        impl $name {
            pub fn name(self) -> &'static str {
                match self {
                    $($name::$variant $(($inner))? => $text,)*
                }
            }

            pub fn from_name(name: &str) -> Option<$name> {
                [$($name::$variant $(($inner))?),*].into_iter().find(|variant| variant.name() == name)
            }
        }

        #[cfg(target_arch = "wasm32")]
        impl $crate::browser::contract::ToJs for $name {
            fn to_js(&self) -> wasm_bindgen::JsValue {
                self.name().into()
            }
        }

        #[cfg(target_arch = "wasm32")]
        impl $crate::browser::contract::FromJs for Option<$name> {
            fn from_js(value: wasm_bindgen::JsValue) -> Self {
                $name::from_name(&value.as_string()?)
            }
        }

        typescript!("export type ", stringify!($name), " =", $(" | '", $text, "'",)*);
    };
}

/// JSON objects that the package writes, each as a view with a method for each key that Rust reads.
macro_rules! keys {
    ($($(#[$doc:meta])* $name:ident { $($(#[$key_doc:meta])* $key:ident),* $(,)? })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub struct $name<'a>(pub &'a $crate::json::Json);

        #[allow(non_snake_case, reason = "a key has one name in both languages")]
        impl<'a> $name<'a> {$(
            $(#[$key_doc])*
            #[inline(always)]
            pub fn $key(self) -> &'a $crate::json::Json {
                &self.0[stringify!($key)]
            }
        )*}

        typescript!("export type ", stringify!($name), "Key =", $(" | '", stringify!($key), "'",)*);
    )*};
}
