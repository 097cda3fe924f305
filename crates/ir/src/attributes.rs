//! The attributes of a function or of a call.

bitflags::bitflags! {
    /// Boolean function attributes.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Default)]
    pub struct FunctionFlags: u32 {
        const NO_RETURN = 1 << 0;
        const NO_UNWIND = 1 << 1;
        const RETURNS_TWICE = 1 << 2;
        const COLD = 1 << 3;
        const NAKED = 1 << 4;
        const OPTIMIZE_NONE = 1 << 5;
        const OPTIMIZE_SIZE = 1 << 6;
        const MINIMIZE_SIZE = 1 << 7;
        const UNWIND_TABLE = 1 << 8;
        const STACK_PROTECT = 1 << 9;
        const STACK_PROTECT_STRONG = 1 << 10;
        const STACK_PROTECT_ALWAYS = 1 << 11;
        const NO_BUILTIN = 1 << 12;
        const NO_DUPLICATE = 1 << 13;
        const NO_MERGE = 1 << 14;
        const NO_IMPLICIT_FLOAT = 1 << 15;
        const STRICT_FLOAT = 1 << 16;
        const NO_READS = 1 << 17;
        const NO_WRITES = 1 << 18;
        const NO_OUTLINE = 1 << 19;
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Default)]
pub struct Attributes {
    pub flags: FunctionFlags,
    /// `alignstack`: the alignment to which the function realigns its stack.
    pub stack_align: Option<crate::Align>,
    /// String attributes such as `"target-cpu"="x"`, as key and value. A missing value is empty.
    pub strings: Vec<(Box<str>, Box<str>)>,
}

impl Attributes {
    pub fn get(&self, key: &str) -> Option<&str> {
        self.strings.iter().find(|(name, _)| **name == *key).map(|(_, value)| &**value)
    }
}
