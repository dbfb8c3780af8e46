//! Macros for the types of a config, which are read strictly and named in camel case.

/// Declares types that refuse unknown properties.
#[macro_export]
macro_rules! objects {
    ($($(#[$meta:meta])* $kind:ident $name:ident $body:tt)*) => {$(
        #[derive(Clone, Debug, PartialEq, serde::Deserialize, schemars::JsonSchema)]
        #[serde(deny_unknown_fields, rename_all = "camelCase")]
        // A config has few of each, so a large kind costs nothing.
        #[allow(clippy::large_enum_variant)]
        $(#[$meta])*
        pub $kind $name $body
    )*};
}

/// Objects of several kinds, which one property tells apart. Each kind also has the common properties.
/// `Source` moves that property outward before reading, since serde would otherwise lose track of lines.
#[macro_export]
macro_rules! kinds {
    ($(#[$meta:meta])* $name:ident by $tag:literal, $common:ident $fields:tt $($(#[$about:meta])* $kind:ident $own:tt)*) => {
        $crate::kinds!(@add $(#[$meta])* $name $tag $common $fields [] $($(#[$about])* $kind $own)*);
    };
    (@add $(#[$meta:meta])* $name:ident $tag:literal $common:ident { $($(#[$shared_about:meta])* $shared:ident: $type:ty,)* } [$($done:tt)*]
        $(#[$about:meta])* $kind:ident { $($own:tt)* } $($rest:tt)*) => {
        $crate::kinds!(@add $(#[$meta])* $name $tag $common { $($(#[$shared_about])* $shared: $type,)* }
            [$($done)* ($(#[$about])* $kind { $($(#[$shared_about])* $shared: $type,)* $($own)* } { $($shared,)* })] $($rest)*);
    };
    (@add $(#[$meta:meta])* $name:ident $tag:literal $common:ident { $($(#[$shared_about:meta])* $shared:ident: $type:ty,)* }
        [$(($(#[$about:meta])* $kind:ident $all:tt { $($each:ident,)* }))*]) => {
        $crate::objects! {
            $(#[$meta])*
            #[serde(rename_all_fields = "camelCase")]
            #[schemars(tag = $tag)]
            enum $name { $($(#[$about])* $kind $all,)* }
        }

        pub struct $common<'a> { $(pub $shared: &'a $type,)* }

        impl $name {
            pub fn common(&self) -> $common<'_> {
                match self { $(Self::$kind { $($each,)* .. } => $common { $($each,)* },)* }
            }
        }
    };
}
