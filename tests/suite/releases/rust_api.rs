//! Compiles each release's `rust` folder, a program that uses every public item. A break is a compile error there.
//!
//! The programs are written with the macros below, which ask only for what the Compatibility section of
//! `docs/api.md` promises. So they never list all the fields of a struct in a literal or all the variants of an enum
//! in a match, and they never need a message to be `Copy`, `Eq` or `Hash`.

#![allow(dead_code, deprecated, clippy::needless_update, clippy::type_complexity)]

/// The type meets these bounds.
macro_rules! implements {
    ($type:ty: $($bounds:tt)+) => {
        const _: () = {
            const fn check<T: $($bounds)+>() {}
            check::<$type>();
        };
    };
}

/// The type can be cloned and printed, has all the auto traits, and meets any further bounds.
macro_rules! plain_data {
    ($type:ty $(: $($bounds:tt)+)?) => {
        implements!($type: Clone + std::fmt::Debug + Send + Sync + Unpin + 'static $(+ $($bounds)+)?);
        implements!($type: std::panic::UnwindSafe + std::panic::RefUnwindSafe);
    };
}

/// The struct has these public fields, and they can be moved out of it.
macro_rules! fields {
    ($type:ty { $($field:ident: $field_type:ty),* $(,)? }) => {
        const _: fn($type) -> ($($field_type,)*) = |_value| ($(_value.$field,)*);
    };
}

/// The enum has these unit and tuple variants, and a caller can build them.
macro_rules! variants {
    ($type:ty { $($variant:ident $(($($part:ty),+))?),+ $(,)? }) => {
        $(const _: $(fn($($part),+) ->)? $type = <$type>::$variant;)+
    };
}

/// The enum has this variant, with at least these named fields.
macro_rules! variant_fields {
    ($type:ident::$variant:ident { $($field:ident: $field_type:ty),+ }) => {
        const _: fn($type) -> Option<($($field_type,)+)> = |value| match value {
            $type::$variant { $($field,)+ .. } => Some(($($field,)+)),
            _ => None,
        };
    };
}

/// A message that callers only read.
macro_rules! response {
    ($type:ident $fields:tt) => {
        plain_data!($type: Default + PartialEq + footpath::prost::Message);
        implements!($type: serde::Serialize + serde::de::DeserializeOwned);
        fields!($type $fields);
    };
}

/// A message that callers may also build with a literal.
macro_rules! message {
    ($type:ident $fields:tt) => {
        response!($type $fields);
        const _: fn() -> $type = || $type { ..Default::default() };
    };
}

/// The Rust enum for a `oneof` of a message.
macro_rules! oneof {
    ($type:path { $($variants:tt)+ }) => {
        plain_data!($type: PartialEq);
        variants!($type { $($variants)+ });
        const _: fn(&$type, &mut Vec<u8>) = <$type>::encode;
        const _: fn(&$type) -> usize = <$type>::encoded_len;
    };
}

/// A protobuf enum, with the number of each value.
macro_rules! enumeration {
    ($type:ident { $($variant:ident = $number:literal),+ $(,)? }) => {
        plain_data!($type: Copy + Default + Ord + std::hash::Hash + TryFrom<i32> + Into<i32>);
        implements!($type: serde::Serialize + serde::de::DeserializeOwned);
        $(const _: () = assert!($type::$variant as i32 == $number);)+
        const _: fn(&$type) -> &'static str = $type::as_str_name;
        const _: fn(&str) -> Option<$type> = $type::from_str_name;
        const _: fn(i32) -> bool = $type::is_valid;
    };
}

/// The two methods of a message that read and write an `i32` field as its enum.
macro_rules! enum_field {
    ($type:ident: $getter:ident, $setter:ident, $enum:ident) => {
        const _: fn(&$type) -> $enum = $type::$getter;
        const _: fn(&mut $type, $enum) = $type::$setter;
    };
}

/// A gRPC client, with each way to make one and each of its calls.
#[cfg(feature = "server")]
macro_rules! client {
    ($type:ident { $($call:ident($request:ty) -> $response:ty),+ $(,)? }) => {
        const _: () = {
            use footpath::tonic::codec::CompressionEncoding;
            use footpath::tonic::service::{Interceptor, interceptor::InterceptedService};
            use footpath::tonic::transport::{self, Channel, Uri};
            use footpath::tonic::{IntoRequest, Response, Status};

            type Client = $type<Channel>;
            implements!(Client: Clone + std::fmt::Debug + Send + Sync + Unpin + 'static);
            const _: fn(Channel) -> Client = Client::new;
            const _: fn(Channel, Uri) -> Client = Client::with_origin;
            const _: fn(Client, CompressionEncoding) -> Client = Client::send_compressed;
            const _: fn(Client, CompressionEncoding) -> Client = Client::accept_compressed;
            const _: fn(Client, usize) -> Client = Client::max_decoding_message_size;
            const _: fn(Client, usize) -> Client = Client::max_encoding_message_size;

            fn connect(url: String) -> impl Future<Output = Result<Client, transport::Error>> + Send {
                Client::connect(url)
            }

            fn intercept<F: Interceptor>(channel: Channel, with: F) -> $type<InterceptedService<Channel, F>> {
                Client::with_interceptor(channel, with)
            }

            $(fn $call(
                client: &mut Client,
                request: impl IntoRequest<$request> + Send,
            ) -> impl Future<Output = Result<Response<$response>, Status>> + Send {
                client.$call(request)
            })+
        };
    };
}

#[path = "../../releases/0.1.0/rust/mod.rs"]
mod v0_1_0;
