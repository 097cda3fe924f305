//! The libcalls that generated code refers to.

use std::collections::BTreeSet;

use crate::{compile_ir, parse_instructions, run_on_source};

/// The distinct targets of the calls in `assembly`, in alphabetical order.
fn list_callees(assembly: &str) -> Vec<&str> {
    let instructions = parse_instructions(assembly);
    let calls =
        instructions.iter().filter(|instruction| matches!(instruction.mnemonic, "bl" | "jal"));
    BTreeSet::from_iter(calls.map(|instruction| instruction.operands)).into_iter().collect()
}

#[test]
fn libcall_names_match_llc() {
    let module = "
        define float @convert(ptr %to, ptr %from, i32 %size, float %x) nounwind {
          call void @llvm.memcpy(ptr %to, ptr %from, i32 %size, i1 false)
          call void @llvm.memmove(ptr %to, ptr %from, i32 %size, i1 false)
          call void @llvm.memset(ptr %to, i8 1, i32 %size, i1 false)
          %half = fptrunc float %x to half
          store volatile half %half, ptr %to
          %loaded = load volatile half, ptr %from
          %single = fpext half %loaded to float
          store volatile i32 0, ptr %to
          ret float %single
        }";
    for system in ["none-eabi", "none-eabi -meabi gnu", "linux-gnueabi", "linux-musleabi"] {
        let options = format!("-mtriple=armv6-{system}");
        let expected = run_on_source("llc-22", &options, "input.ll", module);
        assert_eq!(
            list_callees(&compile_ir(module, &options)),
            list_callees(&expected),
            "{options}"
        );
    }
}

#[test]
fn objects_passed_by_value_are_copied_by_memcpy_under_the_gnu_eabi() {
    let module = "
        declare void @take(ptr byval([100 x i32]))
        define void @pass(ptr %object) nounwind {
          call void @take(ptr byval([100 x i32]) %object)
          ret void
        }";
    for system in ["none-eabi -meabi=gnu", "linux-gnueabi"] {
        let assembly = compile_ir(module, &format!("-mtriple=armv7a-{system}"));
        assert_eq!(list_callees(&assembly), ["memcpy", "take"], "{system}");
    }
}

#[test]
fn single_threaded_atomics_need_no_libcalls_or_barriers() {
    let module = "
        define i64 @update(ptr %counter) nounwind {
          %old = atomicrmw add ptr %counter, i64 1 seq_cst
          fence seq_cst
          %pair = cmpxchg ptr %counter, i32 1, i32 2 seq_cst seq_cst
          store atomic i8 0, ptr %counter release, align 1
          %now = load atomic i64, ptr %counter acquire, align 8
          ret i64 %now
        }";
    for triple in ["thumbv6m-none-eabi", "armv7a-none-eabi", "mipsel-linux-gnu"] {
        for (model, expected) in [("posix", true), ("single", false)] {
            let assembly = compile_ir(module, &format!("-mtriple={triple} -thread-model={model}"));
            let synchronizes = parse_instructions(&assembly).iter().any(|instruction| {
                matches!(instruction.mnemonic, "bl" | "jal" | "dmb" | "ldrex" | "ll" | "sync")
            });
            assert_eq!(synchronizes, expected, "{triple} {model}:\n{assembly}");
        }
    }
}
