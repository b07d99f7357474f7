//! Window functions. The rows are sorted first, so each is a running value within its partition.

use polars::prelude::*;
use sqlparser::ast::{NamedWindowExpr, WindowFrameBound as Bound, WindowFrameUnits, WindowSpec, WindowType};

use super::functions::{AGGREGATES, Call, listed};
use super::parts::{Aggregate, End, Order, Window};
use super::planner::{Planned, Planner, invalid, same, unsupported};
use super::scope::Scope;
use super::types::{divide, int};

impl Window {
    pub fn inputs(&mut self) -> impl Iterator<Item = &mut Expr> {
        self.call.inputs().chain(&mut self.partition).chain(&mut self.order.keys)
    }
}

impl Scope<'_> {
    pub fn window(&mut self, call: &Call<'_>, over: &WindowType) -> Planned<Expr> {
        let spec = self.spec(over, self.named_windows.len())?;
        let end =
            match spec.window_frame.as_ref().map(|frame| (&frame.units, &frame.start_bound, &frame.end_bound)) {
                Some((_, Bound::Preceding(None), Some(Bound::Following(None)))) => End::Partition,
                Some((WindowFrameUnits::Rows, Bound::Preceding(None), None | Some(Bound::CurrentRow))) => End::Row,
                None | Some((_, Bound::Preceding(None), None | Some(Bound::CurrentRow))) => {
                    if spec.order_by.is_empty() { End::Partition } else { End::Peers }
                }
                _ => return Err(unsupported(over, "Start the frame at UNBOUNDED PRECEDING, or use `lag` and `lead`.")),
            };
        let name = &*call.name;
        let plain = !call.distinct && call.order.is_empty();
        let bare = plain && call.written.filter.is_none();
        let runs = plain && listed("count sum avg mean min max", name);
        let (operands, kind) = match (name, &call.args[..]) {
            ("row_number" | "rank" | "dense_rank", []) if bare => (Aggregate::plain(name, Vec::new()), DataType::Int64),
            ("first_value" | "first" | "last_value" | "last", [value]) | ("lag" | "lead", [value, ..])
                if bare && call.args.len() < 4 =>
            {
                let steps = call.args.get(1).map_or(Ok(1), |steps| steps.to_string().parse::<i32>());
                let steps =
                    i64::from(steps.map_err(|_| unsupported(call.written, "Give the offset as a whole number."))?);
                let (value, default) =
                    (self.value(value)?, call.args.get(2).map_or(Ok(lit(NULL)), |arg| self.value(arg))?);
                let [value, default] = self.planner.pair(value, default)?;
                let kind = self.planner.kind(&value)?;
                (Aggregate::plain(name, vec![value, default, int(if name == "lag" { steps } else { -steps })]), kind)
            }
            _ if runs || (end == End::Partition && listed(AGGREGATES, name)) => {
                let operands = self.operands(call, Self::value)?;
                let kind = self.planner.kind(&operands.value(self.planner)?)?;
                (operands, kind)
            }
            _ => {
                let remedy = "With ORDER BY in OVER, use row_number, rank, dense_rank, lag, lead, first_value, \
                    last_value, count, sum, avg, min or max.";
                return Err(unsupported(call.written, remedy));
            }
        };
        let (partition, order) = (self.values(&spec.partition_by)?, Order::of(&spec.order_by, |key| self.value(key))?);
        let result = col(self.planner.id(kind));
        self.windows.push(Window { result: result.clone(), call: operands, partition, order, end });
        Ok(result)
    }

    /// The window in full. It may build on the first `known` named ones.
    fn spec(&self, over: &WindowType, known: usize) -> Planned<WindowSpec> {
        let (own, base) = match over {
            WindowType::NamedWindow(name) => (None, name),
            WindowType::WindowSpec(spec @ WindowSpec { window_name: Some(name), .. }) => (Some(spec), name),
            WindowType::WindowSpec(spec) => return Ok(spec.clone()),
        };
        let place = self.named_windows[..known].iter().position(|window| same(&window.0.value, &base.value));
        let place = place.ok_or_else(|| invalid(format!("there is no window `{base}`"), "Define it with WINDOW."))?;
        let mut spec = match self.named_windows[place].1.clone() {
            NamedWindowExpr::NamedWindow(name) => self.spec(&WindowType::NamedWindow(name), place)?,
            NamedWindowExpr::WindowSpec(spec) => self.spec(&WindowType::WindowSpec(spec), place)?,
        };
        if let Some(own) = own.cloned() {
            spec.partition_by.extend(own.partition_by);
            spec.order_by.extend(own.order_by);
            spec.window_frame = own.window_frame.or(spec.window_frame);
        }
        Ok(spec)
    }
}

impl Planner {
    pub(super) fn window(&mut self, mut frame: LazyFrame, mut window: Window) -> Planned<LazyFrame> {
        let steps = window.call.args.get(2).cloned().unwrap_or(int(0));
        for input in window.inputs() {
            *input = self.add(&mut frame, input.clone())?;
        }
        let Window { result, call, mut partition, order, end } = window;
        let one = self.add(&mut frame, int(1))?;
        partition.push(one.clone());
        let peers = [&partition[..], &order.keys].concat();
        frame = order.sort(frame);
        let a = call.args.first().unwrap_or(&one).clone();
        let mut over = |planner: &mut Self, value: Expr, keys: &[Expr]| planner.add(&mut frame, value.over(keys)?);
        let value = match &*call.name {
            "row_number" => over(self, one.cum_sum(false), &partition)?,
            name @ ("rank" | "dense_rank") => {
                let row = over(self, one.cum_sum(false), &partition)?;
                let rank = over(self, row.clone().min(), &peers)?;
                if name == "rank" {
                    rank
                } else {
                    over(self, row.eq(rank).cast(DataType::Int64).cum_sum(false), &partition)?
                }
            }
            "lag" | "lead" => {
                let within = over(self, one.shift(steps.clone()), &partition)?.is_not_null();
                when(within).then(over(self, a.shift(steps), &partition)?).otherwise(call.args[1].clone())
            }
            "first_value" | "first" if call.args.len() > 1 => over(self, a.first(), &partition)?,
            "last_value" if end == End::Partition => over(self, a.last(), &partition)?,
            _ if end == End::Partition => {
                let value = call.value(self)?;
                over(self, value, &partition)?
            }
            name => {
                let count = over(self, a.clone().is_not_null().cast(DataType::Int64).cum_sum(false), &partition)?;
                let carried = |value: Expr| value.fill_null_with_strategy(FillNullStrategy::Forward(None));
                let running = match name {
                    "count" => count,
                    "last_value" | "last" => a,
                    "min" => over(self, carried(a.cum_min(false)), &partition)?,
                    "max" => over(self, carried(a.cum_max(false)), &partition)?,
                    "sum" => over(self, carried(a.cum_sum(false)), &partition)?,
                    _ => divide(over(self, carried(self.number(a)?.0.cum_sum(false)), &partition)?, count),
                };
                if end == End::Peers { over(self, running.last(), &peers)? } else { running }
            }
        };
        Ok(frame.with_column(value.alias(result.meta().output_name()?)))
    }
}
