data {
  int N;
  matrix[N, 5] X;
  matrix[N, 5] Y;
}
parameters {
  matrix[5, 5] A;
  matrix[5, 5] B;
}
model {
  to_vector(A) ~ normal(0, 10);
  to_vector(B) ~ normal(0, 10);
  to_vector(Y) ~ normal(to_vector(X * (A * B)), 1);
}
