#![no_std]
#![no_main]

mod start;
