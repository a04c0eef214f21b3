# The shortest 90% interval and a tail of a beta, in base R. It reads and writes the lines of worker.py.
answer <- function(k, n) {
  a <- k + 1
  b <- n - k + 1
  imbalance <- function(below) dbeta(qbeta(below, a, b), a, b) - dbeta(qbeta(below + 0.9, a, b), a, b)
  below <- uniroot(imbalance, c(0, 0.1), tol = 1e-12)$root
  c(qbeta(c(below, below + 0.9), a, b), pbeta(0.5, a, b))
}

# With an argument, a line is one case: a list of successes and a list of trials.
is_table <- length(commandArgs(TRUE)) > 0
input <- file("stdin", "r")
while (length(line <- readLines(input, 1))) {
  cases <- matrix(as.numeric(regmatches(line, gregexpr("[0-9]+", line))[[1]]), nrow = 2, byrow = is_table)
  start <- Sys.time()  # Too slow a clock to read for each case.
  results <- mapply(answer, cases[1, ], cases[2, ])
  seconds <- (as.numeric(Sys.time()) - as.numeric(start)) / if (is_table) 1 else ncol(cases)
  first <- if (is_table) results else results[, 1]
  cat(sprintf("[[%.17g], [%s]]\n", seconds, paste(sprintf("%.17g", first), collapse = ", ")))
  flush(stdout())
}
