//! Global merging: lays out small variables that are used together contiguously, so that one base
//! address serves them all.
//!
//! Only uses in functions that are optimised for size count, and only those bodies are read. A
//! linker keeps or discards a block of variables as a whole. So no member has relocations, which
//! would keep other sections alive, and each is used together with another member. The members of a
//! block have the same [`SharingScope`].

use cranelift_entity::EntityRef;
use halfword_ir::{Align, FunctionLoader, GlobalId, Op};
use rustc_hash::FxHashMap;

use super::sharing::SharingScope;
use super::threads;
use crate::OptionalPass;
use crate::context::sections::{SectionKind, get_explicit_section_name, get_variable_alignment};
use crate::context::{MergedGlobals, ModuleContext};
use crate::opt_level::get_opt_level;
use crate::union_find::UnionFind;

/// The maximum size in bytes of a block, which is the range of short offsets, and that of one
/// member.
const MAX_BLOCK_SIZE: u32 = 128;
const MAX_MEMBER_SIZE: u32 = 32;

#[derive(Clone, Copy)]
struct Candidate {
    size: u32,
    align: Align,
    /// Equal for the candidates that may be in one block.
    class: usize,
}

/// Chooses the blocks of merged variables from their uses in `bodies`.
pub(super) fn merge_globals(
    context: &ModuleContext,
    bodies: &impl FunctionLoader,
) -> MergedGlobals {
    let globals = &context.module.globals;
    let mut merged = MergedGlobals::default();
    let functions = find_size_optimized_functions(context);
    if functions.is_empty() || !context.options.is_pass_enabled(OptionalPass::MergeVariables) {
        return merged;
    }
    let mut classes = CandidateClasses::default();
    let candidates =
        Vec::from_iter(globals.keys().map(|id| classify_candidate(context, id, &mut classes)));
    if candidates.iter().flatten().count() == classes.len() {
        return merged;
    }
    let mut used_together = UnionFind::new(globals.len());
    let mut members = Vec::new();
    for mut used in collect_candidate_uses(context, bodies, &functions, &candidates) {
        let get_class = |id: &GlobalId| candidates[id.index()].map(|member| member.class);
        used.sort_by_key(get_class);
        let by_class = used.chunk_by(|a, b| get_class(a) == get_class(b));
        for same_class in by_class.filter(|ids| ids.len() > 1) {
            same_class.iter().for_each(|id| used_together.union(same_class[0].index(), id.index()));
            members.extend_from_slice(same_class);
        }
    }
    // Keep the order of first use, so that neighbours stay together if a group must be split.
    let mut seen = cranelift_entity::EntitySet::new();
    members.retain(|&id| seen.insert(id));
    let describe_member =
        |id: GlobalId| Some((used_together.find(id.index()), id, candidates[id.index()]?));
    let mut members: Vec<_> = members.into_iter().filter_map(describe_member).collect();
    members.sort_by_key(|&(leader, ..)| leader);
    for mut remaining in members.chunk_by_mut(|a, b| a.0 == b.0) {
        while remaining.len() > 1 {
            let mut size = 0;
            let fits = |(.., member): &&(usize, GlobalId, Candidate)| {
                size += member.size;
                size <= MAX_BLOCK_SIZE - 8
            };
            let (block, later) = remaining.split_at_mut(remaining.iter().take_while(fits).count());
            // Small members come first, because narrow accesses have the shortest offset range.
            block.sort_by_key(|(.., member)| (member.align, member.size));
            merged.add_block(block.iter().map(|&(_, id, member)| (id, member.size, member.align)));
            remaining = later;
        }
    }
    merged
}

/// The class index of each pair of a scope and whether the initialiser is all zeros.
type CandidateClasses = FxHashMap<(SharingScope, bool), usize>;

/// Returns `Some` if `id` is a variable whose address nothing outside this object constrains.
/// Programs depend on the order of the variables in an explicitly named section, so those are not
/// candidates.
fn classify_candidate(
    context: &ModuleContext,
    id: GlobalId,
    classes: &mut CandidateClasses,
) -> Option<Candidate> {
    let global = &context.module.globals[id];
    let variable = global.as_variable()?;
    let data = variable.initializer.as_ref()?;
    if !(context.may_merge(id) && variable.attributes.is_none() && data.relocs.is_empty()) {
        return None;
    }
    let align = get_variable_alignment(&context.module.types, global, variable);
    let contents = SectionKind::for_variable(context, global, variable, data);
    let is_candidate = matches!(contents, SectionKind::Data | SectionKind::Bss)
        && get_explicit_section_name(context, id, contents).is_none()
        && !variable.externally_initialized
        && (1..=MAX_MEMBER_SIZE).contains(&data.size)
        && align.bytes() <= 8;
    is_candidate.then(|| {
        let key = (SharingScope::for_global(context, id, contents), contents == SectionKind::Bss);
        let next_class = classes.len();
        Candidate { size: data.size, align, class: *classes.entry(key).or_insert(next_class) }
    })
}

fn find_size_optimized_functions(context: &ModuleContext) -> Vec<GlobalId> {
    let prefers_size = |&id: &GlobalId| {
        let global = &context.module.globals[id];
        let flags = global.as_function().map(|decl| decl.attributes.flags);
        global.is_defined()
            && flags.is_some_and(|flags| get_opt_level(context.options.level, flags).prefers_size())
    };
    context.module.globals.keys().filter(prefers_size).collect()
}

/// The candidates that each function loads or stores. A body that cannot be read is reported later.
fn collect_candidate_uses(
    context: &ModuleContext,
    bodies: &impl FunctionLoader,
    functions: &[GlobalId],
    candidates: &[Option<Candidate>],
) -> Vec<Vec<GlobalId>> {
    let lists = threads::map_parallel(context.options.threads, functions, |(), &id| {
        let body = bodies.load_function(context.module, id).map_err(drop)?;
        let get_accessed_global = |value| match body.get_op_and_operands(value) {
            (Op::Load(_) | Op::Store(_), &[address, ..]) => match body.op(address) {
                Op::Global(global, _) => candidates[global.index()].map(|_| global),
                _ => None,
            },
            _ => None,
        };
        let mut used: Vec<GlobalId> = body.values().filter_map(get_accessed_global).collect();
        used.sort_unstable();
        used.dedup();
        Ok::<_, ()>(used)
    });
    lists.into_iter().flatten().collect()
}
