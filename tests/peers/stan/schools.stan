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
  target += normal_lpdf(mu | 0, 5);
  target += cauchy_lpdf(tau | 0, 5) - cauchy_lccdf(0 | 0, 5);
  target += std_normal_lpdf(z);
  target += normal_lpdf(y | mu + tau * z, sigma);
}
generated quantities {
  vector[8] log_lik;
  for (j in 1:8) {
    log_lik[j] = normal_lpdf(y[j] | mu + tau * z[j], sigma[j]);
  }
}
