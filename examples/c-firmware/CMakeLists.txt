cmake_minimum_required(VERSION 3.25)
project(firmware C)

add_executable(firmware.elf main.c semihosting.c startup.c)
target_compile_options(firmware.elf PRIVATE -Wall -ffunction-sections -fdata-sections -fstack-usage)
target_link_options(firmware.elf PRIVATE -T ${CMAKE_SOURCE_DIR}/board.ld LINKER:--gc-sections)

add_custom_target(run
    COMMAND qemu-system-arm -M mps2-an386 -display none -chardev stdio,id=console
            -semihosting-config enable=on,chardev=console -kernel $<TARGET_FILE:firmware.elf>
    USES_TERMINAL)
