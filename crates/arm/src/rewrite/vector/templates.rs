//! The instruction for each vector intrinsic, as a template: its name, then its operands.
//!
//! A digit is the index of one of the intrinsic's operands, not counting its predicate or its value
//! for inactive lanes. That value follows the predicate, unless the template starts with its index,
//! as in `@0`. Of alternatives separated by ` / `, the first that matches an instruction is used.
//!
//! | In a name | | As an operand | |
//! |---|---|---|---|
//! | `%1`, `%r` | the bits in a lane of an operand or of the result; a float's letter becomes `f` | `1`, `12` | a register; a Q register of two operands |
//! | `$1` | `s` if the operand is 0, else `u` | `#1`, `-1` | the immediate; negated |
//! | `<1\|a\|b>` | a choice, by the operand's value | `=1`, `~1` | nothing, if the operand is 0; if it is the size of a lane |
//! | `&1`, `^1` | the operand's value; the letter for that many bits | `*1`, `!1` | a word, in every lane; an S register |
//! | `±` | `s` or `u`, as in the intrinsic's name | `?text` | text that the syntax has |

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

#[rustfmt::skip]
const NEON: &[(&str, &str)] = &[
    ("vabd±", "vabd.±%0 0 1"), ("vhadd±", "vhadd.±%0 0 1"), ("vrhadd±", "vrhadd.±%0 0 1"), ("vhsub±", "vhsub.±%0 0 1"),
    ("vmax±", "vmax.±%0 0 1"), ("vmin±", "vmin.±%0 0 1"), ("vpmax±", "vpmax.±%0 0 1"), ("vpmin±", "vpmin.±%0 0 1"),
    ("vmaxnm", "vmaxnm.f%0 0 1"), ("vminnm", "vminnm.f%0 0 1"), ("vacge", "vacge.f%0 0 1"), ("vacgt", "vacgt.f%0 0 1"),
    ("vpadd", "vpadd.i%0 0 1"), ("vpaddl±", "vpaddl.±%0 0"), ("vpadal±", "vpadal.±%1 0 1"),
    ("vraddhn", "vraddhn.i%0 0 1"), ("vrsubhn", "vrsubhn.i%0 0 1"), ("vbsl", "vbsl 0 1 2"),
    ("vabs", "vabs.s%0 0"), ("vqabs", "vqabs.s%0 0"), ("vqneg", "vqneg.s%0 0"), ("vcls", "vcls.s%0 0"),
    ("vmulp", "vmul.p8 0 1"), ("vmullp", "vmull.p%0 0 1"), ("vmull±", "vmull.±%0 0 1"), ("vqdmull", "vqdmull.s%0 0 1"),
    ("vqdmulh", "vqdmulh.s%0 0 1"), ("vqrdmulh", "vqrdmulh.s%0 0 1"), ("vqrdmlah", "vqrdmlah.s%0 0 1 2"), ("vqrdmlsh", "vqrdmlsh.s%0 0 1 2"),
    ("vrecpe", "vrecpe.u%0 0"), ("vrsqrte", "vrsqrte.u%0 0"), ("vrecps", "vrecps.f%0 0 1"), ("vrsqrts", "vrsqrts.f%0 0 1"),
    ("vqmovn±", "vqmovn.±%0 0"), ("vqmovnsu", "vqmovun.s%0 0"),

    ("vshift±", "vshl.i%0 0 #1 / vshr.±%0 0 -1 / vshl.±%0 0 1"), ("vrshift±", "vrshr.±%0 0 -1 / vrshl.±%0 0 1"),
    ("vqshift±", "vqshl.±%0 0 #1 / vqshl.±%0 0 1"), ("vqrshift±", "vqrshl.±%0 0 1"), ("vqshiftsu", "vqshlu.s%0 0 #1"),
    ("vrshiftn", "vrshrn.i%0 0 -1"), ("vqshiftn±", "vqshrn.±%0 0 -1"), ("vqrshiftn±", "vqrshrn.±%0 0 -1"),
    ("vqshiftnsu", "vqshrun.s%0 0 -1"), ("vqrshiftnsu", "vqrshrun.s%0 0 -1"), ("vshiftins", "vsli.%0 0 1 #2 / vsri.%0 0 1 -2"),

    ("vcvta±", "vcvta.±%r.f%0 0"), ("vcvtn±", "vcvtn.±%r.f%0 0"), ("vcvtp±", "vcvtp.±%r.f%0 0"), ("vcvtm±", "vcvtm.±%r.f%0 0"),
    ("vcvtfp2fx±", "vcvt.±%r.f%0 0 #1"), ("vcvtfx±2fp", "vcvt.f%r.±%0 0 #1"),
    ("vcvtfp2hf", "vcvt.f16.f32 0"), ("vcvthf2fp", "vcvt.f32.f16 0"), ("vcvtfp2bf", "vcvt.bf16.f32 0"), ("vcvtbfp2bf", "vcvtb.bf16.f32 !0"),
    ("vrinta", "vrinta.f%0 0"), ("vrintn", "vrintn.f%0 0"), ("vrintp", "vrintp.f%0 0"),
    ("vrintm", "vrintm.f%0 0"), ("vrintx", "vrintx.f%0 0"), ("vrintz", "vrintz.f%0 0"),

    ("vtbl1", "vtbl.8 0 1"), ("vtbl2", "vtbl.8 01 2"), ("vtbl3", "vtbl.8 0 1 2 3"), ("vtbl4", "vtbl.8 01 23 4"),
    ("vtbx1", "vtbx.8 0 1 2"), ("vtbx2", "vtbx.8 0 12 3"), ("vtbx3", "vtbx.8 0 1 2 3 4"), ("vtbx4", "vtbx.8 0 12 34 5"),

    ("aese", "aese.8 0 1"), ("aesd", "aesd.8 0 1"), ("aesmc", "aesmc.8 0"), ("aesimc", "aesimc.8 0"),
    ("sha1c", "sha1c.32 0 *1 2"), ("sha1p", "sha1p.32 0 *1 2"), ("sha1m", "sha1m.32 0 *1 2"), ("sha1h", "sha1h.32 *0"),
    ("sha1su0", "sha1su0.32 0 1 2"), ("sha1su1", "sha1su1.32 0 1"), ("sha256h", "sha256h.32 0 1 2"), ("sha256h2", "sha256h2.32 0 1 2"),
    ("sha256su0", "sha256su0.32 0 1"), ("sha256su1", "sha256su1.32 0 1 2"),
    ("±dot", "v±dot.±8 0 1 2"), ("±mmla", "v±mmla.±8 0 1 2"), ("usdot", "vusdot.s8 0 1 2"), ("usmmla", "vusmmla.s8 0 1 2"),
    ("vcadd.rot90", "vcadd.f%0 0 1 ?#90"), ("vcadd.rot270", "vcadd.f%0 0 1 ?#270"),
    ("bfdot", "vdot.bf16 0 1 2"), ("bfmmla", "vmmla.bf16 0 1 2"), ("bfmlalb", "vfmab.bf16 0 1 2"), ("bfmlalt", "vfmat.bf16 0 1 2"),
];

/// Intrinsic names omit `.predicated`. Where the predicated variant has another name, it follows
/// after a space.
#[rustfmt::skip]
const HELIUM: &[(&str, &str)] = &[
    ("add vadd", "vadd.i%0 0 1"), ("sub vsub", "vsub.i%0 0 1"), ("mul vmul", "vmul.i%0 0 1"),
    ("and", "vand 0 1"), ("bic", "vbic 0 1"), ("orr", "vorr 0 1"), ("orn", "vorn 0 1"), ("eor", "veor 0 1"), ("mvn", "vmvn 0"),
    ("vabd abd", "vabd.$2%0 0 1"), ("vhadd hadd", "vhadd.$2%0 0 1"), ("vhsub hsub", "vhsub.$2%0 0 1"), ("vrhadd rhadd", "vrhadd.$2%0 0 1"),
    ("qadd", "vqadd.$2%0 0 1"), ("qsub", "vqsub.$2%0 0 1"),
    ("max", "vmax.$2%0 0 1 / vmaxnm.f%0 0 1"), ("min", "vmin.$2%0 0 1 / vminnm.f%0 0 1"),
    ("vmaxnm", "vmaxnm.f%0 0 1"), ("vminnm", "vminnm.f%0 0 1"),
    ("vmaxa", "vmaxa.s%0 0 1"), ("vmina", "vmina.s%0 0 1"), ("vmaxnma", "vmaxnma.f%0 0 1"), ("vminnma", "vminnma.f%0 0 1"),
    ("abs", "vabs.s%0 0"), ("neg", "vneg.s%0 0"), ("qabs", "vqabs.s%0 0"), ("qneg", "vqneg.s%0 0"),
    ("vcls cls", "vcls.s%0 0"), ("clz", "vclz.i%0 0"), ("vrev", "vrev&1.%0 0"), ("vbrsr", "@0 vbrsr.%0 0 1"),
    ("vadc", "@0 vadc.i32 0 1"), ("vsbc", "@0 vsbc.i32 0 1"),

    ("vmulh mulh", "vmulh.$2%0 0 1"), ("vrmulh rmulh", "vrmulh.$2%0 0 1"),
    ("vqdmulh qdmulh", "vqdmulh.s%0 0 1"), ("vqrdmulh qrdmulh", "vqrdmulh.s%0 0 1"),
    ("vmull mull.int", "vmull<3|b|t>.$2%0 0 1"), ("vmull.poly mull.poly", "vmull<2|b|t>.p%0 0 1"), ("vqdmull", "vqdmull<2|b|t>.s%0 0 1"),
    ("fma", "vfma.f%0 2 0 1"), ("vmla.n", "vmla.i%0 0 1 2"), ("vmlas.n", "vmlas.i%0 0 1 2"),
    ("vqdmlah", "vqdmlah.s%0 0 1 2"), ("vqrdmlah", "vqrdmlah.s%0 0 1 2"), ("vqdmlash", "vqdmlash.s%0 0 1 2"), ("vqrdmlash", "vqrdmlash.s%0 0 1 2"),
    ("vqdmlad", "vq<4||r>dml<5|a|s>dh<3||x>.s%0 0 1 2"),
    ("vcaddq", "@2 <0|vhcadd.s|vcadd.i>%2 2 3 ?#<1|90|270>"),
    ("vcmulq", "@1 vcmul.f%1 1 2 ?#<0|0|90|180|270>"), ("vcmlaq", "vcmla.f%1 1 2 3 ?#<0|0|90|180|270>"),

    ("shl.imm", "vshl.i%0 0 #1"), ("shr.imm", "vshr.$2%0 0 #1"), ("vrshr.imm", "vrshr.$2%0 0 #1"),
    ("vqshl.imm", "vqshl.$2%0 0 #1"), ("vqshlu.imm", "vqshlu.s%0 0 #1"), ("vsli", "vsli.%0 0 1 #2"), ("vsri", "vsri.%0 0 1 #2"),
    ("vshl.scalar vshl.vector", "v<2||q><3||r>shl.$4%0 0 1"), ("vshlc", "vshlc 0 1 #2"),
    ("vshll.imm", "vshll<3|b|t>.$2%0 0 #1 / vshll<3|b|t>.$2%0 0 ~1"), ("vmovl", "vmovl<2|b|t>.$1%0 0"),
    ("vshrn", "v<4||r>shrn<7|b|t>.i%1 0 1 #2 =3 / vq<4||r>shrun<7|b|t>.<5||s>%1 0 1 #2 =6 / vq<4||r>shrn<7|b|t>.$6%1 0 1 #2"),
    ("vmovn", "vmovn<2|b|t>.i%1 0 1"), ("vqmovn", "vqmovun<4|b|t>.<2||s>%1 0 1 =3 / vqmovn<4|b|t>.$3%1 0 1"),

    ("vcvt.fix", "@1 vcvt.$0%r.$0%1 1 #2"), ("vcvt.fp.int", "vcvt.$1%r.$1%0 0"),
    ("vcvt.narrow", "vcvt<2|b|t>.f16.f32 0 1"), ("vcvt.widen", "@0 vcvt<1|b|t>.f32.f16 0"),
    ("vcvta", "@1 vcvta.$0%r.f%1 1"), ("vcvtn", "@1 vcvtn.$0%r.f%1 1"), ("vcvtp", "@1 vcvtp.$0%r.f%1 1"), ("vcvtm", "@1 vcvtm.$0%r.f%1 1"),
    ("vrinta", "vrinta.f%0 0"), ("vrintn", "vrintn.f%0 0"), ("vrintp", "vrintp.f%0 0"),
    ("vrintm", "vrintm.f%0 0"), ("vrintx", "vrintx.f%0 0"), ("vrintz", "vrintz.f%0 0"),

    ("addv", "vaddv.$1%0 0"), ("addlv", "vaddlv.$1%0 0"), ("vabav", "vabav.$0%2 1 2 3"),
    ("maxv", "vmaxv.$2%1 0 1"), ("minv", "vminv.$2%1 0 1"), ("maxav", "vmaxav.s%1 0 1"), ("minav", "vminav.s%1 0 1"),
    ("maxnmv", "vmaxnmv.f%1 0 1"), ("minnmv", "vminnmv.f%1 0 1"), ("maxnmav", "vmaxnmav.f%1 0 1"), ("minnmav", "vminnmav.f%1 0 1"),
    ("vmldava", "vml<1|a|s>dav<2||x>.$0%4 =3 4 5 / vml<1|a|s>dava<2||x>.$0%4 3 4 5"),
    ("vmlldava", "vml<1|a|s>ldav<2||x>.$0%5 =3 =4 5 6 / vml<1|a|s>ldava<2||x>.$0%5 3 4 5 6"),
    ("vrmlldavha", "vrml<1|a|s>ldavh<2||x>.$0%5 =3 =4 5 6 / vrml<1|a|s>ldavha<2||x>.$0%5 3 4 5 6"),

    ("vctp8", "vctp.8 0"), ("vctp16", "vctp.16 0"), ("vctp32", "vctp.32 0"), ("vctp64", "vctp.64 0"),
    ("vidup", "@0 vidup.u%r 0 #1"), ("vddup", "@0 vddup.u%r 0 #1"), ("viwdup", "@0 viwdup.u%r 0 1 #2"), ("vdwdup", "@0 vdwdup.u%r 0 1 #2"),

    // A gather that does not extend has only the unsigned form.
    ("vldr.gather.offset", "vldr^2.$4%r 0 1 ?<3|Qm]|#1|#2|#3> / vldr^2.u&2 0 1 ?<3|Qm]|#1|#2|#3>"),
    ("vstr.scatter.offset", "vstr^3.%2 2 0 1 ?<4|Qm]|#1|#2|#3>"),
    ("vldr.gather.base", "vldrw.u%0 0 #1 ?}] / vldrd.u%0 0 #1 ?}]"), ("vldr.gather.base.wb", "vldrw.u%0 0 #1 ?! / vldrd.u%0 0 #1 ?!"),
    ("vstr.scatter.base", "vstrw.%2 2 0 #1 ?}] / vstrd.%2 2 0 #1 ?}]"), ("vstr.scatter.base.wb", "vstrw.%2 2 0 #1 ?! / vstrd.%2 2 0 #1 ?!"),

    ("asrl", "asrl 0 1 #2 / lsll 0 1 -2 / asrl 0 1 2"), ("lsll", "lsll 0 1 #2 / lsrl 0 1 -2 / lsll 0 1 2"),
    ("sqshll", "sqshll 0 1 #2"), ("uqshll", "uqshll 0 1 #2"), ("srshrl", "srshrl 0 1 #2"), ("urshrl", "urshrl 0 1 #2"),
    ("sqrshrl", "sqrshrl 0 1 2 ?#&3"), ("uqrshll", "uqrshll 0 1 2 ?#&3"), ("sqrshr", "sqrshr 0 1"), ("uqrshl", "uqrshl 0 1"),
    ("sqshl", "sqshl 0 #1"), ("uqshl", "uqshl 0 #1"), ("srshr", "srshr 0 #1"), ("urshr", "urshr 0 #1"),
];

pub fn get_neon_template(name: &str) -> Option<&'static str> {
    static INDEX: LazyLock<FxHashMap<String, String>> = LazyLock::new(|| {
        let expand_sign = |letter| {
            NEON.iter().map(move |(name, template)| {
                (name.replace('±', letter), template.replace('±', letter))
            })
        };
        expand_sign("s").chain(expand_sign("u")).collect()
    });
    INDEX.get(name).map(String::as_str)
}

pub fn get_helium_template(name: &str) -> Option<&'static str> {
    HELIUM.iter().find(|entry| entry.0.split(' ').any(|alias| alias == name)).map(|entry| entry.1)
}

/// The first operand is the coprocessor.
pub fn get_cde_template(name: &str) -> Option<&'static str> {
    Some(match name {
        "vcx1q" => "@1 vcx1.p&0 #1 ?Qd",
        "vcx1qa" => "vcx1a.p&0 1 #2",
        "vcx2q" => "@1 vcx2.p&0 1 #2",
        "vcx2qa" => "vcx2a.p&0 1 2 #3",
        "vcx3q" => "@1 vcx3.p&0 1 2 #3",
        "vcx3qa" => "vcx3a.p&0 1 2 3 #4",
        _ => return None,
    })
}
