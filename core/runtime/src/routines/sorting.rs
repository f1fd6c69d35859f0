//! Sorting and selection. Each `sort_` routine takes its numbers as their bits, and gives the places
//! `first..stop` the numbers that belong there, with no greater one before and no lesser one after.

use std::ops::Range;

use crate::routine::routines;
use crate::sort::{Coding, order_stably, settle};

routines! {
    fn sort_i4(values: &mut [i32], first: i64, stop: i64) {
        settle(values, places(first, stop), Coding::SIGNED);
    }

    fn sort_i8(values: &mut [i64], first: i64, stop: i64) {
        settle(values, places(first, stop), Coding::SIGNED);
    }

    fn sort_u4(values: &mut [i32], first: i64, stop: i64) {
        settle(values, places(first, stop), Coding::UNSIGNED);
    }

    fn sort_u8(values: &mut [i64], first: i64, stop: i64) {
        settle(values, places(first, stop), Coding::UNSIGNED);
    }

    fn sort_f4(values: &mut [i32], first: i64, stop: i64) {
        settle(values, places(first, stop), Coding::FLOAT);
    }

    fn sort_f8(values: &mut [i64], first: i64, stop: i64) {
        settle(values, places(first, stop), Coding::FLOAT);
    }

    /// Fills `order` with the places of `ranks`, from the least. Equal ranks keep their order.
    fn order_ranks(order: &mut [i64], ranks: &[i64]) {
        if order.len() == ranks.len() {
            order_stably(order, ranks);
        }
    }
}

fn places(first: i64, stop: i64) -> Range<usize> {
    first as usize..stop as usize
}
