//! A procedural macro, which runs on the host and so must not be compiled by Halfword.

use proc_macro::TokenStream;

#[proc_macro]
pub fn identity(tokens: TokenStream) -> TokenStream {
    tokens
}
