-- stripe.lua on a coarse grid, for work that evaluates many sets.
wedge = 19
convolve = 30
background = { q = 0.56, epsilon = 0.997 }
streams = {
  { epsilon = -0.5, mu = 175, r = 22, theta = 1.2, phi = 2.4, sigma = 2.5 },
}
area = {
  { r_min = 16, r_max = 22.5, r_steps = 100,
    mu_min = 135, mu_max = 230, mu_steps = 48,
    nu_min = -1.25, nu_max = 1.25, nu_steps = 2 },
}
