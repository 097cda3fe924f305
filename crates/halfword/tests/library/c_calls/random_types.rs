//! Seeded random C types and prototypes, with their C declarations and library types.

use fastrand::Rng;
use halfword::{Module, Param, Signature, Type};

#[derive(Clone, Copy, PartialEq)]
pub struct Scalar {
    pub c_name: &'static str,
    pub ty: Type,
    pub is_signed: bool,
}

const fn create_scalar(c_name: &'static str, ty: Type, is_signed: bool) -> Scalar {
    Scalar { c_name, ty, is_signed }
}

const FLOAT: Scalar = create_scalar("float", Type::F32, false);
const DOUBLE: Scalar = create_scalar("double", Type::F64, false);
const INT: Scalar = create_scalar("int", Type::I32, false);
const SHORT: Scalar = create_scalar("short", Type::I16, true);
const BYTE: Scalar = create_scalar("unsigned char", Type::I8, false);
/// In order of size.
const SCALARS: [Scalar; 9] = [
    BYTE,
    create_scalar("signed char", Type::I8, true),
    SHORT,
    create_scalar("unsigned short", Type::I16, false),
    INT,
    create_scalar("char *", Type::Ptr, false),
    FLOAT,
    DOUBLE,
    create_scalar("long long", Type::I64, false),
];

#[derive(Clone, PartialEq)]
pub enum CType {
    Scalar(Scalar),
    Vector(Scalar, u16),
    Array(Box<CType>, u64),
    Structure(Vec<CType>),
}

impl CType {
    fn generate(rng: &mut Rng, has_vectors: bool) -> CType {
        let vectors = [(BYTE, 8), (INT, 2), (FLOAT, 2), (SHORT, 8), (FLOAT, 4)];
        let vectors = vectors.map(|(lane, lane_count)| CType::Vector(lane, lane_count));
        let scalars = SCALARS.map(CType::Scalar);
        let leaves = match rng.u8(..10) {
            0..3 => return scalars[rng.usize(..scalars.len())].clone(),
            3 => &scalars[..4],
            4 => &scalars[6..7],
            5 => &scalars[7..8],
            6 if has_vectors => match rng.u8(..4) {
                0 => return vectors[rng.usize(..vectors.len())].clone(),
                1 => &vectors[..3],
                2 => &vectors[3..],
                _ => &[scalars[7].clone(), vectors[0].clone()][..],
            },
            _ => &scalars[..],
        };
        CType::generate_structure(rng, leaves, 2)
    }

    fn generate_structure(rng: &mut Rng, leaves: &[CType], max_depth: u32) -> CType {
        let members = (0..rng.usize(1..=4)).map(|_| {
            let member = match rng.u8(..6) {
                0 if max_depth > 0 => CType::generate_structure(rng, leaves, max_depth - 1),
                _ => leaves[rng.usize(..leaves.len())].clone(),
            };
            match (rng.u8(..12), &member) {
                (0, CType::Scalar(_)) => CType::Array(member.into(), rng.u64(5..24)),
                (1 | 2, _) => CType::Array(member.into(), rng.u64(1..4)),
                _ => member,
            }
        });
        CType::Structure(members.collect())
    }

    /// The scalar, if this is an integer that C promotes to `int`.
    pub fn as_narrow_integer(&self) -> Option<Scalar> {
        match *self {
            CType::Scalar(scalar @ Scalar { ty: Type::Int(..32), .. }) => Some(scalar),
            _ => None,
        }
    }

    /// The type after C's default argument promotions.
    pub fn promote(&self) -> CType {
        match self {
            CType::Scalar(FLOAT) => CType::Scalar(DOUBLE),
            _ => self.widen(),
        }
    }

    /// `int` for a narrow integer, otherwise the type itself.
    pub fn widen(&self) -> CType {
        self.as_narrow_integer().map_or_else(|| self.clone(), |_| CType::Scalar(INT))
    }

    pub fn declare(&self, name: &str) -> String {
        match self {
            CType::Scalar(scalar) => format!("{} {name}", scalar.c_name),
            CType::Vector(Scalar { c_name, .. }, lane_count) => format!(
                "{c_name} __attribute__((vector_size({lane_count} * sizeof({c_name})))) {name}"
            ),
            CType::Array(element, length) => element.declare(&format!("{name}[{length}]")),
            CType::Structure(members) => {
                let members = members.iter().enumerate();
                let members = members.map(|(index, ty)| ty.declare(&format!("m{index}")) + "; ");
                format!("struct {{ {}}} {name}", String::from_iter(members))
            }
        }
    }

    pub fn generate_initializer(&self, rng: &mut Rng) -> String {
        let members: Vec<_> = match self {
            CType::Scalar(FLOAT | DOUBLE) => return format!("{} / 7.0", rng.i32(..)),
            CType::Scalar(scalar) if scalar.ty == Type::Ptr => {
                return format!("(char *){}u", rng.u32(..));
            }
            CType::Scalar(scalar) => return format!("({}){}ull", scalar.c_name, rng.u64(..)),
            CType::Vector(lane, count) => vec![CType::Scalar(*lane); usize::from(*count)],
            CType::Array(element, length) => vec![(**element).clone(); *length as usize],
            CType::Structure(members) => members.clone(),
        };
        let members = members.iter().map(|member| member.generate_initializer(rng));
        format!("{{{}}}", Vec::from_iter(members).join(", "))
    }

    /// Adds the C path, such as `.m1[2]`, of each member that contains no padding.
    pub fn list_leaves(&self, prefix: String, leaves: &mut Vec<String>) {
        match self {
            CType::Scalar(_) | CType::Vector(..) => leaves.push(prefix),
            CType::Array(element, _) if matches!(**element, CType::Scalar(_)) => {
                leaves.push(prefix)
            }
            CType::Array(element, length) => (0..*length)
                .for_each(|index| element.list_leaves(format!("{prefix}[{index}]"), leaves)),
            CType::Structure(members) => {
                (members.iter().enumerate()).for_each(|(index, member)| {
                    member.list_leaves(format!("{prefix}.m{index}"), leaves)
                })
            }
        }
    }

    pub fn to_type(&self, module: &Module) -> Type {
        let ty = match self {
            CType::Scalar(scalar) => Ok(scalar.ty),
            CType::Vector(lane, lane_count) => module.vector_type(lane.ty, *lane_count),
            CType::Array(element, length) => module.array_type(element.to_type(module), *length),
            CType::Structure(members) => module
                .struct_type(&Vec::from_iter(members.iter().map(|member| member.to_type(module)))),
        };
        ty.unwrap()
    }

    fn to_param(&self, module: &Module) -> Param {
        match self.as_narrow_integer() {
            Some(scalar) if scalar.is_signed => Param::signed(scalar.ty),
            _ => self.to_type(module).into(),
        }
    }
}

pub struct Prototype {
    /// The result, then the arguments.
    pub types: Vec<CType>,
    /// The number of fixed parameters of a variadic function.
    pub fixed_count: Option<usize>,
}

impl Prototype {
    pub fn generate(rng: &mut Rng, has_vectors: bool) -> Prototype {
        let argument_count = rng.usize(1..=7);
        let fixed_count = (rng.u8(..4) == 0).then(|| rng.usize(1..=argument_count));
        let types = (0..=argument_count).map(|index| match CType::generate(rng, has_vectors) {
            // A variadic argument has no `Param`, so its caller extends the sign.
            CType::Scalar(Scalar { is_signed: true, .. })
                if fixed_count.is_some_and(|count| index > count) =>
            {
                CType::Scalar(INT)
            }
            ty => ty,
        });
        Prototype { types: types.collect(), fixed_count }
    }

    pub fn get_fixed_count(&self) -> usize {
        self.fixed_count.unwrap_or(self.types.len() - 1)
    }

    pub fn to_signature(&self, module: &Module) -> Signature {
        let params = self.types[1..=self.get_fixed_count()].iter().map(|ty| ty.to_param(module));
        let signature = Signature::new(params, self.types[0].to_param(module));
        if self.fixed_count.is_some() { signature.variadic() } else { signature }
    }
}
