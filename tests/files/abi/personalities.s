	.globl	unknown
	.type	unknown,%function
	.section	.text,"ax",%progbits
	.p2align	1, 0
	.syntax	unified
	.arch	armv7-m
	.fpu	softvfp
	.thumb
unknown:
	.fnstart
.LB4_1:
.LB4_0:
	push	{r7, lr}
	bl	work
	pop	{r7, pc}
.LB4_2:
	.save	{r7, lr}
	.personality	own_personality
	.handlerdata
	.ascii	"\377\377\001"
	.uleb128	.LB4_4-.LB4_5
.LB4_5:
	.uleb128	.LB4_1-.LB4_1
	.uleb128	.LB4_2-.LB4_1
	.uleb128	0
	.uleb128	0
.LB4_4:
	.p2align	2, 0
.LB4_3:
	.fnend
	.size	unknown, 8
	.globl	known
	.type	known,%function
	.p2align	1, 0
	.syntax	unified
	.arch	armv7-m
	.fpu	softvfp
	.thumb
known:
	.fnstart
.LB5_1:
.LB5_0:
	push	{r7, lr}
	bl	work
	pop	{r7, pc}
.LB5_2:
	.save	{r7, lr}
	.fnend
	.size	known, 8
	.eabi_attribute	6, 10
	.eabi_attribute	7, 77
	.eabi_attribute	9, 2
	.eabi_attribute	17, 1
	.eabi_attribute	20, 1
	.eabi_attribute	21, 1
	.eabi_attribute	23, 3
	.eabi_attribute	24, 1
	.eabi_attribute	25, 1
	.eabi_attribute	34, 1
	.eabi_attribute	38, 1
	.section	".note.GNU-stack","",%progbits
