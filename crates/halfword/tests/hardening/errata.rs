//! The workaround for the AES erratum of Cortex-A57 and Cortex-A72.

use crate::{compile_c, parse_instructions};

const SOURCE: &str = r#"
    #include <arm_neon.h>
    uint8x16_t after_lane_write(const float32x4_t *block, const uint8x16_t *key, const float *sample) {
        float32x4_t updated = vsetq_lane_f32(sample[0] + sample[1], *block, 1);
        return vaesimcq_u8(vaesdq_u8(vreinterpretq_u8_f32(updated), *key));
    }
    uint8x16_t from_arguments(uint8x16_t block, uint8x16_t key) {
        return vaesmcq_u8(vaeseq_u8(vaesmcq_u8(vaeseq_u8(block, key)), key));
    }
    uint8x16_t from_memory(const uint8x16_t *block, const uint8x16_t *key) {
        return vaesmcq_u8(vaeseq_u8(*block, *key));
    }
"#;

#[test]
fn aes_inputs_are_rewritten_unless_they_were_written_whole() {
    for (cpu_options, expected) in [
        ("-mcpu=cortex-a57 -marm", [1, 2, 0]),
        ("-mcpu=cortex-a72 -mthumb", [1, 2, 0]),
        ("-mcpu=cortex-a53", [0; 3]),
        ("-mcpu=cortex-a57 -mno-fix-cortex-a57-aes-1742098", [0; 3]),
    ] {
        let options =
            format!("--target=armv8a-linux-gnueabihf -mfpu=crypto-neon-fp-armv8 -O2 {cpu_options}");
        let assembly = compile_c(SOURCE, &options);
        let instructions = parse_instructions(&assembly);
        let counts = ["after_lane_write", "from_arguments", "from_memory"].map(|function| {
            let rewrites = instructions.iter().filter(|instruction| {
                let mut operands = instruction.operands.split(", ");
                let result = operands.next();
                instruction.mnemonic == "vorr" && operands.all(|source| Some(source) == result)
            });
            rewrites.filter(|instruction| instruction.function == function).count()
        });
        assert_eq!(counts, expected, "{options}:\n{assembly}");
    }
}
