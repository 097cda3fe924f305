#![no_std]

mod start;
