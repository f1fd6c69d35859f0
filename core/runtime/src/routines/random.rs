//! Draws. Each routine names its stream by the embedder's handle, or else is given the state.

use crate::Environment;
use crate::random::Stream;
use crate::routine::routines;

/// Only a Wasm guest that has overwritten a handle can name no stream, and it gets zeros.
#[inline(always)]
fn on<T: Default>(
    environment: &mut dyn Environment,
    handle: u64,
    own: &mut [u64],
    draw: impl FnOnce(&Stream<'_>) -> T,
) -> T {
    let stream = if own.is_empty() { environment.stream(handle) } else { Stream::within(own) };
    stream.as_ref().map(draw).unwrap_or_default()
}

/// A law gets a routine for one draw, and another that fills a slice. An action gets one routine.
macro_rules! draws {
    (
        |$s:ident|
        laws { $($one:ident $many:ident($($param:ident: $ty:ty),*) -> $result:ty = $law:expr;)* }
        actions { $($name:ident($($arg:ident: $arg_ty:ty),*) $(-> $outcome:ty)? = $action:expr;)* }
    ) => {
        routines! {
            $(
                fn $one(environment: &mut dyn Environment, $($param: $ty,)* handle: u64, own: &mut [u64]) -> $result {
                    on(environment, handle, own, |$s| $law)
                }

                fn $many(environment: &mut dyn Environment, $($param: $ty,)* out: &mut [$result], handle: u64, own: &mut [u64]) {
                    on(environment, handle, own, |$s| out.iter_mut().for_each(|x| *x = $law))
                }
            )*
            $(
                fn $name(environment: &mut dyn Environment, $($arg: $arg_ty,)* handle: u64, own: &mut [u64]) $(-> $outcome)? {
                    on(environment, handle, own, |$s| $action)
                }
            )*
        }
    };
}

draws! {
    |s|
    laws {
        draw_unit fill_unit() -> f64 = s.unit();
        draw_unit32 fill_unit32() -> f32 = s.single_unit();
        draw_uniform fill_uniform(low: f64, high: f64) -> f64 = low + (high - low) * s.unit();
        draw_standard_normal fill_standard_normal() -> f64 = s.standard_normal();
        draw_standard_normal32 fill_standard_normal32() -> f32 = s.single_normal();
        draw_normal fill_normal(loc: f64, scale: f64) -> f64 = loc + scale * s.standard_normal();
        draw_lognormal fill_lognormal(mean: f64, sigma: f64) -> f64 =
            (mean + sigma * s.standard_normal()).exp();
        draw_standard_exponential fill_standard_exponential() -> f64 = s.standard_exponential();
        draw_standard_exponential32 fill_standard_exponential32() -> f32 = s.single_exponential();
        draw_inverted_exponential fill_inverted_exponential() -> f64 = -(-s.unit()).ln_1p();
        draw_inverted_exponential32 fill_inverted_exponential32() -> f32 =
            -f64::from(-s.single_unit()).ln_1p() as f32;
        draw_exponential fill_exponential(scale: f64) -> f64 = scale * s.standard_exponential();
        draw_standard_gamma fill_standard_gamma(shape: f64) -> f64 = s.standard_gamma(shape);
        draw_standard_gamma32 fill_standard_gamma32(shape: f64) -> f32 = s.single_gamma(shape as f32);
        draw_gamma fill_gamma(shape: f64, scale: f64) -> f64 = scale * s.standard_gamma(shape);
        draw_beta fill_beta(a: f64, b: f64) -> f64 = s.beta(a, b);
        draw_chisquare fill_chisquare(df: f64) -> f64 = s.chisquare(df);
        draw_noncentral_chisquare fill_noncentral_chisquare(df: f64, nonc: f64) -> f64 =
            s.noncentral_chisquare(df, nonc);
        draw_f fill_f(top: f64, bottom: f64, nonc: f64) -> f64 =
            s.noncentral_chisquare(top, nonc) * bottom / (s.chisquare(bottom) * top);
        draw_cauchy fill_cauchy() -> f64 = s.standard_normal() / s.standard_normal();
        draw_t fill_t(df: f64) -> f64 =
            (df / 2.0).sqrt() * s.standard_normal() / s.standard_gamma(df / 2.0).sqrt();
        draw_pareto fill_pareto(a: f64) -> f64 = s.pareto(a);
        draw_weibull fill_weibull(a: f64) -> f64 =
            if a == 0.0 { 0.0 } else { s.standard_exponential().powf(1.0 / a) };
        draw_power fill_power(a: f64) -> f64 = s.power(a);
        draw_rayleigh fill_rayleigh(scale: f64) -> f64 = s.rayleigh(scale);
        draw_laplace fill_laplace(loc: f64, scale: f64) -> f64 = s.laplace(loc, scale);
        draw_gumbel fill_gumbel(loc: f64, scale: f64) -> f64 =
            loc - scale * (-(1.0 - s.open_unit()).ln()).ln();
        draw_logistic fill_logistic(loc: f64, scale: f64) -> f64 =
            { let u = s.open_unit(); loc + scale * (u / (1.0 - u)).ln() };
        draw_wald fill_wald(mean: f64, scale: f64) -> f64 = s.wald(mean, scale);
        draw_triangular fill_triangular(left: f64, mode: f64, right: f64) -> f64 =
            s.triangular(left, mode, right);
        draw_vonmises fill_vonmises(mu: f64, kappa: f64) -> f64 = s.vonmises(mu, kappa);
        draw_poisson fill_poisson(mean: f64) -> i64 = s.poisson(mean);
        draw_binomial fill_binomial(n: i64, p: f64) -> i64 = s.binomial(n, p);
        draw_negative_binomial fill_negative_binomial(n: f64, p: f64) -> i64 =
            s.poisson(((1.0 - p) / p * s.standard_gamma(n)).clamp(0.0, 9.2e18));
        draw_geometric fill_geometric(p: f64) -> i64 = s.geometric(p);
        draw_zipf fill_zipf(a: f64) -> i64 = s.zipf(a);
        draw_logseries fill_logseries(p: f64) -> i64 = s.logseries(p);
        draw_hypergeometric fill_hypergeometric(good: i64, bad: i64, sample: i64) -> i64 =
            s.hypergeometric(good, bad, sample);
        draw_bounded fill_bounded(low: u64, most: u64) -> u64 = low.wrapping_add(s.bounded(most));
    }
    actions {
        seed(as_array: bool, key: &[u32]) -> bool = s.seed(key, as_array);
        draw_word() -> u32 = s.next_u32();
        draw_masked(most: u64) -> u64 = s.masked(most);
        draw_narrow(bits: u32, most: u64) -> u64 =
            { let mut one = [most]; s.bounded_each(bits, &mut one); one[0] };
        fill_each_bounded(bits: u32, bounds: &mut [u64]) = s.bounded_each(bits, bounds);
        fill_distinct(count: i64, shuffles: bool, out: &mut [i64]) =
            s.distinct(count as usize, shuffles, out);
        fill_weighted(repeats: bool, weights: &mut [f64], out: &mut [i64]) =
            s.weighted(weights, repeats, out);
        fill_dirichlet(alpha: &[f64], out: &mut [f64]) =
            out.chunks_mut(alpha.len().max(1)).for_each(|row| s.dirichlet(alpha, row));
        fill_multinomial(n: i64, chances: &[f64], out: &mut [i64]) =
            out.chunks_mut(chances.len().max(1)).for_each(|row| s.multinomial(n, chances, row));
        draw_gauss() -> f64 = s.gauss();
        draw_normalvariate() -> f64 = s.normalvariate();
        draw_gammavariate(alpha: f64) -> f64 = s.gammavariate(alpha);
        draw_vonmisesvariate(mu: f64, kappa: f64) -> f64 = s.vonmisesvariate(mu, kappa);
    }
}
