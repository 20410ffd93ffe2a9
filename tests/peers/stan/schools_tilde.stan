data {
  vector[8] y;
  vector[8] sigma;
}
parameters {
  real mu;
  real<lower=0> tau;
  vector[8] z;
}
model {
  mu ~ normal(0, 5);
  tau ~ cauchy(0, 5) T[0, ];
  z ~ std_normal();
  y ~ normal(mu + tau * z, sigma);
}
generated quantities {
  vector[8] log_lik;
  for (j in 1:8) {
    log_lik[j] = normal_lpdf(y[j] | mu + tau * z[j], sigma[j]);
  }
}
