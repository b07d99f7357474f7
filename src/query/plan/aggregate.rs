//! The functions of many rows.

use polars::prelude::*;

use super::functions::{Call, listed, quoted, unknown};
use super::parts::{Aggregate, Order};
use super::planner::{Planned, Planner, unsupported};
use super::scope::Scope;
use super::types::{float, int, only_if};

/// These see nulls, and the others skip them.
const KEEP_NULLS: &str = "first last array_agg list";
const ANY_TYPE: &str = "count min max any_value first last array_agg list";

impl Scope<'_> {
    pub fn aggregate(&mut self, call: &Call<'_>) -> Planned<Expr> {
        let mut aggregate = self.operands(call, Self::row_value)?;
        for input in aggregate.inputs() {
            *input = self.planner.add(&mut self.from.frame, input.clone())?;
        }
        let (named, column) = self.planner.name(aggregate.value(self.planner)?)?;
        self.aggregates.push(named);
        Ok(column)
    }

    pub fn operands(
        &mut self,
        call: &Call<'_>,
        value: fn(&mut Self, &sqlparser::ast::Expr) -> Planned<Expr>,
    ) -> Planned<Aggregate> {
        let name = &*call.name;
        let is_text = listed("string_agg listagg group_concat", name);
        let is_pair = name.starts_with("co") && !name.starts_with("count");
        let (args, constant) = match (name, &call.args[..]) {
            ("quantile_cont" | "quantile_disc", [_, fraction]) => {
                let fraction = fraction.to_string().parse().ok().filter(|fraction| (0.0..=1.0).contains(fraction));
                let refusal = || unsupported(call.written, "Give one fraction from 0 to 1.");
                (&call.args[..1], Some(float(fraction.ok_or_else(refusal)?)))
            }
            (_, [_, separator]) if is_text => {
                (&call.args[..1], Some(lit(quoted(separator).ok_or_else(|| unknown(name))?)))
            }
            (_, args @ [_, _]) if is_pair && !call.distinct => (args, None),
            (_, args @ [_]) if !is_pair && !name.starts_with("quantile") => (args, None),
            ("count", []) => (&[][..], None),
            _ => return Err(unknown(name)),
        };
        let mut values = if args.is_empty() { vec![int(1)] } else { Vec::new() };
        for arg in args {
            let arg = value(self, arg)?;
            values.push(match name {
                _ if is_text => self.planner.text(arg)?,
                _ if listed(ANY_TYPE, name) => arg,
                "count_if" | "bool_and" | "bool_or" => {
                    self.planner.cast(arg, &DataType::Boolean, true)?.cast(DataType::Int64)
                }
                "avg" | "median" if self.planner.kind(&arg)?.is_temporal() => arg,
                _ => self.planner.number(arg)?.0,
            });
        }
        let filter = call.written.filter.as_ref().map(|filter| value(self, filter)).transpose()?;
        let mut filter = filter.map(|filter| self.planner.cast(filter, &DataType::Boolean, true)).transpose()?;
        if let [a, b] = &values[..] {
            let both = a.clone().is_not_null().and(b.clone().is_not_null());
            filter = Some(filter.map_or(both.clone(), |filter| filter.and(both)));
        }
        if let Some(filter) = filter.take_if(|_| !listed(KEEP_NULLS, name)) {
            values = values.into_iter().map(|value| only_if(filter.clone(), value)).collect();
        }
        let order = Order::of(call.order, |key| value(self, key))?;
        Ok(Aggregate { name: name.to_owned(), args: values, filter, order, distinct: call.distinct, constant })
    }
}

impl Aggregate {
    /// A call that only a window has.
    pub fn plain(name: &str, args: Vec<Expr>) -> Self {
        Self { name: name.to_owned(), args, filter: None, order: Order::default(), distinct: false, constant: None }
    }

    pub fn inputs(&mut self) -> impl Iterator<Item = &mut Expr> {
        self.args.iter_mut().chain(&mut self.filter).chain(&mut self.order.keys)
    }

    pub fn value(&self, planner: &Planner) -> Planned<Expr> {
        let kept = |value: &Expr| self.filter.iter().cloned().fold(value.clone(), Expr::filter);
        let mut a = kept(&self.args[0]);
        let kind = planner.kind(&a)?;
        if !self.order.keys.is_empty() {
            a = a.sort_by(self.order.keys.iter().map(kept).collect::<Vec<_>>(), self.order.options());
        }
        if self.distinct {
            a = a.unique_stable();
        }
        let count = a.clone().count().cast(DataType::Int64);
        let at_least = |least: i64, value: Expr| only_if(count.clone().gt_eq(int(least)), value);
        let b = || self.args[1].clone().cast(DataType::Float64);
        let constant = self.constant.clone().unwrap_or(lit(","));
        Ok(match &*self.name {
            "count" => count,
            "total" => a.sum(),
            "sum" | "count_if" if kind.is_integer() => at_least(1, a.cast(DataType::Int128).sum().strict_cast(kind)),
            "sum" => at_least(1, a.sum()),
            "avg" | "mean" => a.mean(),
            "min" => a.min(),
            // NaN is above every number.
            "max" if kind.is_float() => when(a.clone().is_nan().any(true)).then(float(f64::NAN)).otherwise(a.max()),
            "max" => a.max(),
            "bool_and" => a.min().cast(DataType::Boolean),
            "bool_or" => a.max().cast(DataType::Boolean),
            "median" => a.median(),
            "quantile_cont" => a.quantile(constant, QuantileMethod::Linear),
            "quantile_disc" => a.quantile(constant, QuantileMethod::Equiprobable).cast(kind),
            "stddev" | "stddev_samp" | "stdev" | "stdev_samp" => a.std(1),
            "stddev_pop" => a.std(0),
            "variance" | "var" | "var_samp" => a.var(1),
            "var_pop" => a.var(0),
            "corr" => at_least(1, pearson_corr(a.cast(DataType::Float64), b())),
            "covar" | "covar_samp" => at_least(2, cov(a.cast(DataType::Float64), b(), 1)),
            "covar_pop" => at_least(1, cov(a.cast(DataType::Float64), b(), 0)),
            "first" => a.first(),
            "last" => a.last(),
            "any_value" => a.drop_nulls().first(),
            "array_agg" | "list" => only_if(a.clone().len().gt(int(0)), a.implode(true)),
            _ => at_least(1, a.implode(true).list().join(constant, true)),
        })
    }
}
