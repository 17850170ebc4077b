#include "admb/cli/help.hpp"

#include <fmt/format.h>

#include <sstream>

#include "admb/base/spelling.hpp"

namespace admb {

std::string help_text(const std::string& program) {
  return fmt::format(R"(Usage: {} [flags]

Input
  -ind FILE          the data (default: MODEL.dat)
  -ainp FILE         starting values as text (default: MODEL.pin, if there is one)
  -binp FILE         starting values in binary (default: MODEL.bin, if there is one)
  -wd FOLDER         read and write the model's files there
Fitting
  -maxfn A,B,..      most evaluations, by phase (1000); 0 only evaluates
  -crit A,B,..       largest gradient component at convergence, by phase (1e-4)
  -phase N           start in phase N
  -maxph N           make N the last phase
  -hbf               map bounded parameters with a logistic, not a sine
  -minimiser admb    ADMB's own method, which takes ADMB's path (default: standard)
  -best_of N         fit from N starts, by both methods and with jitter, and keep the lowest
  -lmn N, -lmn2 N    limited-memory BFGS with N steps
  -neldmead, -simplex  the simplex method, which uses no derivatives
  -noest             do not fit
Roles, where S is a list of names such as M,level(6:8),N(1990:2000,1)
  -names             instead of fitting, list each object with its shape, bounds, phase and role
  -fix S[=V]         hold these parameters at V, or at their starting values
  -free S            estimate them in the last phase, though the template fixes them
  -tie S             give them one value
  -random S          integrate them out, as random effects
  -sdreport S        give these variables standard errors
Random effects
  -biascorrect       write the expectation of each sdreport value to MODEL.corrected.csv
  -gh N              integrate them out by Gauss-Hermite quadrature, with N points for each effect of a block
  -is N [SEED]       or by importance sampling, with N draws (seed 3456); -isb adds each draw's mirror image
After the fit
  -nohess, -est      no Hessian or standard errors
  -sdonly            use the Hessian in admodel.hes
  -eigvec            add the eigenvectors to MODEL.eva
  -mceval            instead of fitting, run the model for each draw in MODEL.psv
  -hess_step [N]     up to N Newton steps (5) from an earlier fit, to -hess_step_tol (1e-12)
  -lprof             profile each likeprof_number
  -html, -json       write a report to MODEL.html or MODEL.json
Review
  -track S           record these variables in each run below; * stands for any letters (default: the sdreport objects)
  -lprof S[=FROM:TO:STEP]  profile a parameter or a variable, with the parts of the objective
  -set S=V           replace a value of DATA_SECTION
  -scenarios FILE    a fit for each row of a CSV file with the columns name and flags
  -retro S=N         fits with the model's switch S set to 1 .. N, and Mohn's rho
  -last_year Y       for -retro: the last year of data, if the tracked arrays keep their length
  -residuals         quantile residuals of the data of library densities
  -simulate N        draw those data N times, refit, and give bias and coverage
  -csv               write every estimate to MODEL.estimates.csv
  -echo              print where each data object was read
Sampling
  -mcmc [N]          N iterations (100000) of random-walk Metropolis, with any random effects integrated out
  -mcmc2 [N]         the same, but the random effects are sampled too
  -rwm, -nuts, -hmc  with -mcmc: Metropolis with the files of adnuts, the no-U-turn sampler, or fixed trajectories
  -chains N          N chains side by side
  -mcsave K          keep every Kth draw, in MODEL.psv too
  -mcr               finish a chain that was cut short, or add N iterations to one
  -mcseed S          the seed (36519)
  -mcpin FILE        start at these values of the estimated parameters
  -warmup N          iterations of tuning (N/2; for plain -mcmc at most 2500); -mcscale N is the same for a walk
  -duration MINUTES  stop after so long
  -mcdiag, -mcec     shape the steps by the identity, or by the last walk, not by admodel.cov
  -mcrb 1..9         weaken the correlations of the steps
  -nosdmcmc          leave out the sdreport objects
  -chain N, -refresh N  the chain's number in messages, and iterations between them
  -mcmult X, -mcnoscale, -mcu, -mcprobe [P]  a walk's steps: scaled, untuned, uniform, or a share of them long
  -adapt_delta X, -max_treedepth N, -hyeps X, -hynstep N  target acceptance, depth, fixed step, leapfrogs of -hmc
  -adapt_mass, -adapt_mass_dense  learn a diagonal or a full metric
  -adapt_init_buffer N, -adapt_window N, -adapt_term_buffer N  the windows in which it is learnt (50, 50, 75)
Replicates
  -replicates N      after the fit, N more, each in its own folder; under mpirun they spread over the ranks
  -jitter X          perturb their starting values; 0.1 is moderate
  -replicate_seed S  what their seeds are made from (1)
  -replicate I       run as replicate I, in the current folder
Where it runs
  -device D          auto, cpu, gpu, opencl, opencl:N, opencl:N,M, list or ask (default: $ADMB_DEVICE, or auto)
  -precision P       double (default), or single for a device's first steps in each phase
  -memory M          explicit (default), or unified to share addresses with a device
  -replay R          auto (default), always or never: run an optimised recording in place of the model's code
  -threads N         threads on the CPU (default: one a core)
  -profile           print time, calls and bytes moved, by kernel and device, and how replay fared
  -bench N           instead of fitting, time N gradients
Checking derivatives
  -dercheck off|N    no checks, or one every N evaluations (200) besides those at each phase's ends
  -dd N              after N evaluations, compare each derivative with a finite difference
  -check             instead of fitting, do that at the starting values; this is what admb-check runs
For the R and Python packages, each with two dashes
  --session          instead of fitting, answer requests on standard input and output
  --data_list FILE, --start_list FILE  the data, and starting values, by name
  --inputs FOLDER    find the input files there
  --end_with_input   end at once when standard input closes
Console
  -display 0|1|2     silent, brief, or with tables of the parameters
  -iprint N          progress every N iterations (20); 0 for none
  -nox               leave out the tables
  -help, -version

ADMB's buffer sizes (-ams, -gbs, -cbs and their kin) are accepted and not needed.
Any flag may have two dashes. That is the way to a flag for roles or a review if the model has its own of the same name.
)",
                     program);
}

bool is_in_help(const std::string& flag) {
  const std::string help = help_text("");
  return help.find(' ' + flag + ' ') != std::string::npos || help.find(' ' + flag + ',') != std::string::npos;
}

std::string likely_flag(const std::string& unknown) {
  constexpr std::size_t shortest = 5, longest = 30;  // A short flag is one letter away from many others.
  if (unknown.size() < shortest || unknown.size() > longest || is_in_help(unknown)) return "";
  std::string nearest;
  std::size_t least_distance = unknown.size() > shortest + 1 ? 3 : 2;
  std::istringstream words(help_text(""));
  for (std::string word; words >> word;) {
    if (word.ends_with(',')) word.pop_back();
    const std::size_t distance = edit_distance(lower_case(unknown), word);
    if (word.starts_with('-') && distance < least_distance) {
      least_distance = distance;
      nearest = word;
    }
  }
  return nearest;
}

std::string version_text(const std::string& program) {
  return fmt::format(
      "ADMB Program: {}\n\nADMB-13.2 compatible; built with admb-cl {}, which is independent of the ADMB Foundation.\n"
      "Copyright (c) 2026 the admb-cl contributors, under the BSD 3-Clause licence.\n\n",
      program, ADMB_VERSION);
}

}  // namespace admb
