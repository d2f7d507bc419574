//! How each type of member crosses.

use std::marker::PhantomData;

use js_sys::Array;
use wasm_bindgen::JsValue;

use crate::browser::js::{Fields, apply, items, set, settle};

typescript!(
    "type bool = boolean; type f64 = number; type u32 = number; type str = string; type String = string\n",
    "type Nothing = void; type Unknown = unknown\n",
    "type Option<T> = T | undefined; type Vec<T> = T[]; type Later<T> = T | Promise<T>\n",
    "type Pair = [string, string]\n",
    "type Absent<T> = { [K in keyof T]: undefined extends T[K] ? K : never }[keyof T]\n",
    "type Sparse<T> = Omit<T, Absent<T>> & { [K in Absent<T>]?: Exclude<T[K], undefined> }\n",
    "export interface Own {}",
);

/// The error is whatever JavaScript threw.
pub type Thrown<T> = Result<T, JsValue>;

/// What an export returns in place of a bare [`JsValue`], even if it cannot fail.
///
/// Node 20 inlines a call that returns one reference, and crashes if the caller is deoptimised during that call.
pub type Returned = Thrown<JsValue>;

pub type Unknown = JsValue;
pub type Nothing = ();
pub type Pair = [String; 2];

/// A value, or a promise of one.
pub struct Later<T>(JsValue, PhantomData<T>);

impl<T: FromJs> Later<T> {
    pub async fn settled(self) -> Thrown<T> {
        settle(Ok(self.0)).await.map(T::from_js)
    }
}

pub trait ToJs {
    fn to_js(&self) -> JsValue;
}

/// Never fails: a value of the wrong type reads as none, empty or false.
pub trait FromJs {
    fn from_js(value: JsValue) -> Self;
}

// Every accessor comes down to these. They are kept out of line, so that each conversion is in the download once.

#[inline(never)]
pub fn get<T: FromJs>(object: &JsValue, key: &str) -> T {
    T::from_js(object.field(key))
}

#[inline(never)]
pub fn put<T: ToJs + ?Sized>(record: &JsValue, key: &str, value: &T) {
    set(record, key, &value.to_js());
}

#[inline(never)]
pub fn push<T: ToJs + ?Sized>(array: &Array, value: &T) {
    array.push(&value.to_js());
}

#[inline(never)]
pub fn call<T: FromJs>(object: &JsValue, method: &str, arguments: Array) -> Thrown<T> {
    apply(object, method, &arguments).map(T::from_js)
}

/// What is absent only as `null` or `undefined`.
pub trait Object: FromJs {}

impl Object for JsValue {}
impl<T> Object for Later<T> {}
impl<T: FromJs> Object for Vec<T> {}

macro_rules! conversions {
    (to $($to:ty),*; from $($from:ty: $value:pat => $read:expr,)*) => {
        $(impl ToJs for $to {
            fn to_js(&self) -> JsValue {
                self.to_owned().into()
            }
        })*
        $(impl FromJs for $from {
            fn from_js($value: JsValue) -> Self {
                $read
            }
        })*
    };
}

conversions! {
    to bool, f64, u32, JsValue;
    from
    (): _ => (),
    JsValue: value => value,
    bool: value => value.is_truthy(),
    f64: value => value.as_f64().unwrap_or(0.0),
    u32: value => f64::from_js(value) as u32,
    String: value => value.as_string().unwrap_or_default(),
    Option<f64>: value => value.as_f64(),
    Option<String>: value => value.as_string(),
}

impl ToJs for str {
    fn to_js(&self) -> JsValue {
        self.into()
    }
}

impl ToJs for String {
    fn to_js(&self) -> JsValue {
        self.into()
    }
}

impl<T: ToJs> ToJs for Option<T> {
    fn to_js(&self) -> JsValue {
        self.as_ref().map(T::to_js).unwrap_or_default()
    }
}

impl<T: ToJs> ToJs for [T] {
    fn to_js(&self) -> JsValue {
        let array = Array::new();
        for item in self {
            push(&array, item);
        }
        array.into()
    }
}

impl<T: ToJs> ToJs for Vec<T> {
    fn to_js(&self) -> JsValue {
        self.as_slice().to_js()
    }
}

impl ToJs for Pair {
    fn to_js(&self) -> JsValue {
        self.as_slice().to_js()
    }
}

impl<T: Object> FromJs for Option<T> {
    fn from_js(value: JsValue) -> Self {
        (!value.is_null_or_undefined()).then(|| T::from_js(value))
    }
}

impl<T: FromJs> FromJs for Vec<T> {
    fn from_js(value: JsValue) -> Self {
        items(&value).iter().cloned().map(T::from_js).collect()
    }
}

impl<T> FromJs for Later<T> {
    fn from_js(value: JsValue) -> Self {
        Later(value, PhantomData)
    }
}
