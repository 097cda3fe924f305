//! Runs passes on one function, printing and verifying it after each if the options request that.

use super::if_conversion::convert_ifs;
use super::{PredicationInfo, fold_branches};
use crate::instrumentation::PassInstrumentation;
use crate::mir::{self, Function, MirPhase, TargetInstrInfo};
use crate::regalloc::{self, Allocation, PriorityHeuristic};
use crate::{Error, OptionalPass, Options, StressMode};

pub struct PassManager<'a, 'b, M: TargetInstrInfo> {
    function: &'a mut Function<M::Op>,
    pub instr_info: &'a M,
    instrumentation: &'a mut PassInstrumentation<'b>,
    phase: MirPhase,
    options: &'a Options,
}

impl<'a, 'b, M: TargetInstrInfo> PassManager<'a, 'b, M> {
    /// Creates a pass manager for `function`, whose invariants are those of `phase`.
    pub fn new(
        function: &'a mut Function<M::Op>,
        instr_info: &'a M,
        phase: MirPhase,
        options: &'a Options,
        instrumentation: &'a mut PassInstrumentation<'b>,
    ) -> Self {
        PassManager { function, instr_info, instrumentation, phase, options }
    }

    pub fn run_pass<R>(
        &mut self,
        name: &'static str,
        pass: impl FnOnce(&mut Function<M::Op>, &M) -> R,
    ) -> Result<R, Error> {
        self.load_input(name)?;
        let result = self.instrumentation.run_pass(name, || pass(self.function, self.instr_info));
        self.print_and_verify().map(|()| result)
    }

    /// Runs `pass` unless `optional_pass` is disabled.
    pub fn run_optional_pass(
        &mut self,
        optional_pass: OptionalPass,
        pass: impl FnOnce(&mut Function<M::Op>, &M),
    ) -> Result<(), Error> {
        if self.options.is_pass_enabled(optional_pass) {
            self.run_pass(optional_pass.name(), pass)
        } else {
            Ok(())
        }
    }

    /// Runs an optional `pass` that returns whether it changed the CFG. If it did, reruns branch
    /// folding and returns true.
    pub fn run_cfg_pass(
        &mut self,
        optional_pass: OptionalPass,
        pass: impl FnOnce(&mut Function<M::Op>, &M) -> bool,
    ) -> Result<bool, Error> {
        let changed = self.options.is_pass_enabled(optional_pass)
            && self.run_pass(optional_pass.name(), pass)?;
        if changed {
            self.run_pass("fold-branches", fold_branches)?;
        }
        Ok(changed)
    }

    pub fn convert_ifs(&mut self) -> Result<bool, Error>
    where
        M: PredicationInfo,
    {
        let is_stressed = self.options.is_stress_enabled(StressMode::IfConversion);
        let min_gain = if is_stressed { f32::NEG_INFINITY } else { 0.0 };
        self.run_cfg_pass(OptionalPass::ConvertIfs, |function, instr_info| {
            convert_ifs(function, instr_info, min_gain)
        })
    }

    pub fn allocate_registers(
        &mut self,
        heuristic: PriorityHeuristic,
        buffers: &mut regalloc::Buffers<M::Op>,
    ) -> Result<Allocation, Error>
    where
        M: regalloc::Target,
    {
        self.load_input("allocate")?;
        self.phase = MirPhase::Allocated;
        let allocate = || {
            regalloc::allocate(
                self.function,
                self.instr_info,
                heuristic,
                self.options.verify,
                buffers,
            )
        };
        let allocation = self.instrumentation.run_pass("allocate", allocate)?;
        self.print_and_verify().map(|()| allocation)
    }

    pub fn get_function(&self) -> &Function<M::Op> {
        self.function
    }

    /// Prints and verifies the result of the last pass, if the options request that. Returns
    /// [`Error::Stopped`] if the pipeline ends with that pass.
    pub fn print_and_verify(&mut self) -> Result<(), Error> {
        let names = self.instrumentation.names;
        let text = mir::display_function(self.function, self.instr_info).with_names(names);
        self.instrumentation.print_after_pass(|| &text);
        if self.options.verify {
            mir::verify(self.function, self.instr_info, self.phase)?;
        }
        match self.instrumentation.advance_to_stop_point() {
            true => Err(Error::Stopped(text.to_string())),
            false => Ok(()),
        }
    }

    /// Replaces the function with the input of `-run-pass`, if that selects this run of the pass
    /// `name`.
    fn load_input(&mut self, name: &str) -> Result<(), Error> {
        if let Some(text) = self.instrumentation.take_input(name)
            && let Some(names) = self.instrumentation.names
        {
            let opt_level = self.function.opt_level;
            let function =
                mir::parse_function(text, opt_level, self.phase, self.instr_info, names)?;
            if function.are_delay_slots_filled {
                let message = "no pass can run after delay slots are filled".into();
                return Err(text.create_error(text.first_line, message));
            }
            *self.function = function;
        }
        Ok(())
    }
}
