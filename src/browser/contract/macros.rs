//! The kinds of declaration. A member's type is written to TypeScript as it stands: see the aliases in `convert.rs`.

/// A Rust type for a JavaScript object. One that an export takes needs a `typescript_type`.
macro_rules! handle {
    ($(#[$($attribute:tt)*])* $name:ident) => {
        #[wasm_bindgen::prelude::wasm_bindgen]
        extern "C" {
            $(#[$($attribute)*])*
            #[derive(Clone, Default)]
            pub type $name;
        }

        impl super::convert::Object for $name {}

        impl super::ToJs for $name {
            fn to_js(&self) -> wasm_bindgen::JsValue {
                self.clone().into()
            }
        }

        impl super::FromJs for $name {
            fn from_js(value: wasm_bindgen::JsValue) -> $name {
                value.into()
            }
        }
    };
}

/// Getters, and methods which give back whatever is thrown.
macro_rules! members {
    (
        $name:ident
        $($(#[$field_doc:meta])* $field:ident: $field_type:ty,)*
        ; $($(#[$doc:meta])* $method:ident($($argument:ident: $type:ty),*) -> $returned:ty;)*
    ) => {
        impl $name {
            $($(#[$field_doc])*
            #[inline(always)]
            pub fn $field(&self) -> $field_type {
                super::convert::get(self, stringify!($field))
            })*

            $($(#[$doc])*
            #[inline(always)]
            pub fn $method(&self, $($argument: &$type),*) -> super::Thrown<$returned> {
                let arguments = js_sys::Array::new();
                $(super::convert::push(&arguments, $argument);)*
                super::convert::call(self, stringify!($method), arguments)
            })*
        }
    };
}

/// Objects that the package makes for Rust, as `Name { fields } & { methods }`.
///
/// Every member is required, so none can be renamed on one side only.
macro_rules! interfaces {
    ($(
        $(#[$($attribute:tt)*])* $name:ident {
            $($(#[$field_doc:meta])* $field:ident: $field_type:ty,)*
        } $(& {
            $($(#[$doc:meta])* $method:ident($($argument:ident: $type:ty),*) -> $returned:ty;)*
        })?
    )*) => {$(
        handle!($(#[$($attribute)*])* $name);
        members! {
            $name $($(#[$field_doc])* $field: $field_type,)*
            ; $($($(#[$doc])* $method($($argument: $type),*) -> $returned;)*)?
        }
        typescript!(
            "export interface ", stringify!($name), " {\n",
            $("  readonly ", stringify!($field), ": ", stringify!($field_type), "\n",)*
            $($(
                "  readonly ", stringify!($method), ": (", $(stringify!($argument), ": ", stringify!($type), ", ",)*
                ") => ", stringify!($returned), "\n",
            )*)?
            "}",
        );
    )*};
}

/// Objects whose type is the package's own, with the members that Rust reads, which may be optional there.
/// `pkg-template/boundary.ts` says which type each is, and has to account for every member.
macro_rules! borrowed {
    ($($(#[$($attribute:tt)*])* $name:ident { $($(#[$doc:meta])* $field:ident: $type:ty),* $(,)? })*) => {$(
        handle!($(#[$($attribute)*])* $name);
        members!($name $($(#[$doc])* $field: $type,)* ;);
        typescript!(
            "export type ", stringify!($name), " = Own['", stringify!($name), "']\n",
            "export interface Borrowed { ", stringify!($name), ": { ",
            $(stringify!($field), ": ", stringify!($type), "; ",)* "} }",
        );
    )*};
}

/// Plain objects that Rust makes. A member that is `None` is left out.
macro_rules! records {
    ($($(#[$attribute:meta])* $name:ident { $($(#[$doc:meta])* $field:ident: $type:ty),* $(,)? })*) => {$(
        $(#[$attribute])*
        pub struct $name {
            $($(#[$doc])* pub $field: $type,)*
        }

        impl super::ToJs for $name {
            fn to_js(&self) -> wasm_bindgen::JsValue {
                let record = js_sys::Object::new().into();
                $(super::convert::put(&record, stringify!($field), &self.$field);)*
                record
            }
        }

        typescript!(
            "export type ", stringify!($name), " = Sparse<{\n",
            $("  ", stringify!($field), ": ", stringify!($type), "\n",)* "}>",
        );
    )*};
}

/// The loop's events: the record that each goes out as, and what it is answered with.
macro_rules! events {
    ($($name:ident { $($field:ident: $type:ty),* $(,)? } -> $answer:ty;)*) => {$(
        records!($name { $($field: $type),* });

        impl Event for $name {
            const NAME: &str = stringify!($name);
            type Answer = $answer;
        }

        typescript!(
            "export interface Events { ", stringify!($name),
            ": { data: ", stringify!($name), "; answer: ", stringify!($answer), " } }",
        );
    )*};
}
