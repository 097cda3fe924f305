//! 32-bit values as affine functions of one induction variable.

use halfword_ir::Value;
use smallvec::{SmallVec, smallvec};

/// An expression with more invariant terms than this is treated as not affine.
const MAX_TERMS: usize = 4;

/// `scale × factor × IV`, the loop-variant term of an affine expression.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct AffineTerm {
    /// An index into the loop's induction variables.
    pub iv_index: usize,
    pub scale: i32,
    /// A loop-invariant value; `None` means 1.
    pub factor: Option<Value>,
}

/// Multiples of invariant values, sorted by value.
pub(super) type InvariantTerms = SmallVec<[(Value, i32); 2]>;

/// `iv_term + terms + offset`.
#[derive(Clone, Debug, PartialEq, Eq, Default)]
pub(super) struct AffineExpr {
    pub iv_term: Option<AffineTerm>,
    pub terms: InvariantTerms,
    pub offset: i32,
}

impl AffineExpr {
    pub fn constant(offset: i32) -> AffineExpr {
        AffineExpr { offset, ..AffineExpr::default() }
    }

    pub fn invariant(value: Value, offset: i32) -> AffineExpr {
        AffineExpr { iv_term: None, terms: smallvec![(value, 1)], offset }
    }

    pub fn from_iv(iv_index: usize) -> AffineExpr {
        AffineExpr {
            iv_term: Some(AffineTerm { iv_index, scale: 1, factor: None }),
            ..AffineExpr::default()
        }
    }

    pub fn as_constant(&self) -> Option<i32> {
        (self.iv_term.is_none() && self.terms.is_empty()).then_some(self.offset)
    }

    /// Returns the index of the IV, if the expression is an IV plus a constant.
    pub fn as_iv_index(&self) -> Option<usize> {
        let AffineTerm { iv_index, scale, factor } = self.iv_term?;
        (scale == 1 && factor.is_none() && self.terms.is_empty()).then_some(iv_index)
    }

    pub fn scale_by(mut self, multiplier: i32) -> AffineExpr {
        let scales = self.terms.iter_mut().map(|(_, scale)| scale);
        for scale in scales.chain(self.iv_term.as_mut().map(|iv_term| &mut iv_term.scale)) {
            *scale = scale.wrapping_mul(multiplier);
        }
        self.offset = self.offset.wrapping_mul(multiplier);
        self.remove_zero_terms()
    }

    pub fn checked_add(mut self, other: AffineExpr) -> Option<AffineExpr> {
        self.iv_term = match (self.iv_term, other.iv_term) {
            (Some(left), Some(right))
                if (left.iv_index, left.factor) == (right.iv_index, right.factor) =>
            {
                Some(AffineTerm { scale: left.scale.wrapping_add(right.scale), ..left })
            }
            (Some(_), Some(_)) => return None,
            (left, right) => left.or(right),
        };
        for (value, scale) in other.terms {
            match self.terms.binary_search_by_key(&value, |&(value, _)| value) {
                Ok(index) => self.terms[index].1 = self.terms[index].1.wrapping_add(scale),
                Err(index) => self.terms.insert(index, (value, scale)),
            }
        }
        self.offset = self.offset.wrapping_add(other.offset);
        (self.terms.len() <= MAX_TERMS).then(|| self.remove_zero_terms())
    }

    /// Returns the product if `other` is a constant, or if `other` is a multiple of one invariant
    /// value and `self` has an IV term but no factor or invariant terms.
    pub fn checked_mul(self, other: &AffineExpr) -> Option<AffineExpr> {
        if let Some(multiplier) = other.as_constant() {
            return Some(self.scale_by(multiplier));
        }
        let (None, &[(factor, multiplier)], 0) = (other.iv_term, &other.terms[..], other.offset)
        else {
            return None;
        };
        let iv_term =
            self.iv_term.filter(|iv_term| iv_term.factor.is_none() && self.terms.is_empty())?;
        let iv_term = Some(AffineTerm { factor: Some(factor), ..iv_term });
        Some(
            AffineExpr { iv_term, terms: smallvec![(factor, self.offset)], offset: 0 }
                .scale_by(multiplier),
        )
    }

    fn remove_zero_terms(mut self) -> AffineExpr {
        self.terms.retain(|(_, scale)| *scale != 0);
        self.iv_term = self.iv_term.filter(|iv_term| iv_term.scale != 0);
        self
    }
}
