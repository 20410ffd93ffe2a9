data {
  int N, G;
  array[N] int g;
  vector[N] x, y;
}
parameters {
  real a, b;
  real<lower=0> a_sd, b_sd, noise;
  vector[G] u, v;
}
model {
  [a, b] ~ normal(0, 10);
  [a_sd, b_sd, noise] ~ std_normal();
  u ~ std_normal();
  v ~ std_normal();
  vector[G] intercepts = a + a_sd * u, slopes = b + b_sd * v;
  y ~ normal(intercepts[g] + slopes[g] .* x, noise);
}
