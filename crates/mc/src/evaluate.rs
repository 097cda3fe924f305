//! Evaluates an expression to a [`RelocatableValue`], using the positions and symbol definitions
//! known so far.
//!
//! Two address terms cancel when the distance between them is known. Evaluation is limited in depth
//! and in steps, because symbol definitions can be cyclic.

use cranelift_entity::PrimaryMap;
use smallvec::SmallVec;

use crate::fragment::Position;
use crate::{
    Binding, Error, Expr, ExprId, Operator, RelocatableValue, RelocationSpecifier, SymbolId,
    SymbolInfo, SymbolOrLabel,
};

const MAX_STEPS: u32 = 4096;
const MAX_DEPTH: u32 = 256;
/// The maximum number of uncancelled address terms in a sum. Cancellation is quadratic in it.
const MAX_ADDRESSES: usize = 32;

/// The expressions, positions and symbol definitions that evaluation can use.
pub(crate) trait EvaluationContext {
    fn exprs(&self) -> &PrimaryMap<ExprId, Expr>;

    /// Returns the position of `term`, if known. Positions in one area are a known distance apart.
    fn get_position(&self, term: SymbolOrLabel) -> Option<Position>;

    fn get_equated_expr(&self, symbol: SymbolId) -> Option<ExprId>;

    fn get_symbol_info(&self, symbol: SymbolId) -> SymbolInfo;

    /// Evaluates `expr`. Addresses of functions and weak symbols are left symbolic where possible,
    /// because only the object writer can resolve them.
    fn evaluate(&self, expr: Expr) -> Result<RelocatableValue, Error> {
        let mut sum = Evaluator { context: self, step_count: 0 }.evaluate_sum(expr, 0)?;
        if sum.plus.len() > 1 || sum.minus.len() > 1 {
            sum.cancel_terms(self, true);
        }
        if sum.plus.len() > 1 || sum.minus.len() > sum.plus.len() {
            return Err(Error::new("no relocation can express this sum of addresses"));
        }
        let (plus, minus) = (sum.plus.pop(), sum.minus.pop());
        Ok(RelocatableValue { plus, minus, addend: sum.constant, specifier: sum.specifier })
    }

    fn evaluate_constant(&self, expr: Expr) -> Result<i64, Error> {
        Evaluator { context: self, step_count: 0 }.evaluate_sum(expr, 0)?.into_constant(self)
    }
}

#[derive(Default)]
struct AddressSum {
    constant: i64,
    plus: SmallVec<[SymbolOrLabel; 2]>,
    minus: SmallVec<[SymbolOrLabel; 2]>,
    specifier: RelocationSpecifier,
    /// The term that the specifier applies to. It does not denote a plain address, so it never
    /// cancels.
    specified_term: Option<SymbolOrLabel>,
}

impl AddressSum {
    fn is_constant(&self) -> bool {
        self.plus.is_empty() && self.minus.is_empty() && self.specifier == RelocationSpecifier::NONE
    }

    /// Folds each pair of a positive and a negative term whose distance is known into the constant.
    /// Functions and weak symbols are folded only if `include_deferred` is set.
    fn cancel_terms(
        &mut self,
        context: &(impl EvaluationContext + ?Sized),
        include_deferred: bool,
    ) {
        let AddressSum { constant, plus, minus, specified_term, .. } = self;
        plus.retain(|&mut term| {
            if minus.is_empty() {
                return true;
            }
            let is_deferred = matches!(term, SymbolOrLabel::Symbol(symbol) if {
                let info = context.get_symbol_info(symbol);
                info.kind.is_function() || info.binding == Binding::Weak
            });
            if *specified_term == Some(term) || (is_deferred && !include_deferred) {
                return true;
            }
            let to = context.get_position(term);
            let distance_from = |other: SymbolOrLabel| match to
                .and_then(|to| Some((to, context.get_position(other)?)))
            {
                Some((to, from)) if to.area == from.area => {
                    Some(i64::from(to.offset) - i64::from(from.offset))
                }
                _ => (other == term).then_some(0),
            };
            let cancelling_term =
                (0..minus.len()).find_map(|index| Some((index, distance_from(minus[index])?)));
            if let Some((index, distance)) = cancelling_term {
                minus.remove(index);
                *constant = constant.wrapping_add(distance);
            }
            cancelling_term.is_none()
        });
    }

    fn into_constant(mut self, context: &(impl EvaluationContext + ?Sized)) -> Result<i64, Error> {
        self.cancel_terms(context, true);
        self.is_constant().then_some(self.constant).ok_or_else(|| Error::new("expected a constant"))
    }

    fn add(&mut self, mut other: AddressSum, subtract: bool) -> Result<(), Error> {
        if other.specifier != RelocationSpecifier::NONE {
            if subtract || self.specifier != RelocationSpecifier::NONE {
                return Err(Error::new("a relocation modifier cannot be used here"));
            }
            (self.specifier, self.specified_term) = (other.specifier, other.specified_term);
        }
        if subtract {
            std::mem::swap(&mut other.plus, &mut other.minus);
            other.constant = other.constant.wrapping_neg();
        }
        self.constant = self.constant.wrapping_add(other.constant);
        self.plus.extend(other.plus);
        self.minus.extend(other.minus);
        Ok(())
    }
}

struct Evaluator<'s, S: ?Sized> {
    context: &'s S,
    step_count: u32,
}

impl<S: EvaluationContext + ?Sized> Evaluator<'_, S> {
    fn evaluate_sum(&mut self, expr: Expr, depth: u32) -> Result<AddressSum, Error> {
        self.step_count += 1;
        if depth > MAX_DEPTH {
            let message =
                format!("the expression is cyclic, or nested more than {MAX_DEPTH} levels deep");
            return Err(Error::new(message));
        }
        if self.step_count > MAX_STEPS {
            return Err(Error::new(format!("the expression takes more than {MAX_STEPS} steps")));
        }
        let context = self.context;
        let mut sum = AddressSum::default();
        match expr {
            Expr::Value(RelocatableValue { plus, minus, addend, specifier }) => {
                sum.constant = addend;
                for (term, subtract) in [(plus, false), (minus, true)] {
                    if let Some(term) = term {
                        sum.add(self.evaluate_term(term, depth)?, subtract)?;
                    }
                }
                if specifier != RelocationSpecifier::NONE {
                    (sum.specifier, sum.specified_term) = (specifier, sum.plus.first().copied());
                }
            }
            Expr::WithSpecifier(specifier, inner) => {
                sum.specifier = specifier;
                sum.add(self.evaluate_sum(context.exprs()[inner], depth + 1)?, false)?;
            }
            Expr::Binary(operator, left, right) => {
                sum = self.evaluate_sum(context.exprs()[left], depth + 1)?;
                let right = self.evaluate_sum(context.exprs()[right], depth + 1)?;
                if matches!(operator, Operator::Add | Operator::Subtract) {
                    sum.add(right, operator == Operator::Subtract)?;
                } else {
                    let (left, right) =
                        (sum.into_constant(context)?, right.into_constant(context)?);
                    sum = AddressSum {
                        constant: operator.apply(left, right)?,
                        ..AddressSum::default()
                    };
                }
            }
        }
        sum.cancel_terms(context, false);
        if sum.plus.len() + sum.minus.len() > MAX_ADDRESSES {
            return Err(Error::new(format!("the sum has more than {MAX_ADDRESSES} addresses")));
        }
        Ok(sum)
    }

    fn evaluate_term(&mut self, term: SymbolOrLabel, depth: u32) -> Result<AddressSum, Error> {
        if let SymbolOrLabel::Symbol(symbol) = term
            && let Some(definition) = self.context.get_equated_expr(symbol)
        {
            let sum = self.evaluate_sum(self.context.exprs()[definition], depth + 1)?;
            // An alias with attributes of its own stays symbolic, since the linker can observe
            // them.
            let info = self.context.get_symbol_info(symbol);
            if info == SymbolInfo::default() || (sum.is_constant() && info.binding != Binding::Weak)
            {
                return Ok(sum);
            }
        }
        Ok(AddressSum { plus: smallvec::smallvec![term], ..AddressSum::default() })
    }
}
