/* Distribution functions, and ratios of gamma functions, that keep their digits in the tails. */
#ifndef TK_BASE_TAILS_H
#define TK_BASE_TAILS_H

double tk_log_normal_cdf(double x);

/* lgamma(a + b) - lgamma(a) - b log(a), which tends to 0 as a grows, and its derivative in a. */
double tk_log_rising(double a, double b);
double tk_log_rising_derivative(double a, double b);

/* The regularised incomplete gamma functions, lower and upper, and the lower's derivative in a. */
double tk_gamma_p(double a, double x);
double tk_gamma_q(double a, double x);
double tk_gamma_p_derivative(double a, double x);

/* Their logarithms, which stay finite where they underflow. */
double tk_log_gamma_p(double a, double x);
double tk_log_gamma_q(double a, double x);

/* The regularised incomplete beta function, its logarithm, and its derivative in a. */
double tk_beta_i(double a, double b, double x);
double tk_log_beta_i(double a, double b, double x);
double tk_beta_i_derivative(double a, double b, double x);

#endif
