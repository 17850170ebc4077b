// The random-effects workloads for TMB, in one library: compiling TMB itself takes far longer than any of them.
#include <TMB.hpp>

// TMB's macros for data and parameters read from this pointer.
#undef TMB_OBJECTIVE_PTR
#define TMB_OBJECTIVE_PTR model
#include "cohorts/tmb.hpp"
#include "crossed/tmb.hpp"
#include "glmm_negbin/tmb.hpp"
#include "lattice/tmb.hpp"
#include "sam/tmb.hpp"
#include "state_space/tmb.hpp"
#undef TMB_OBJECTIVE_PTR
#define TMB_OBJECTIVE_PTR this

template <class Type>
Type objective_function<Type>::operator()() {
  DATA_STRING(workload);
  if (workload == "cohorts") return cohorts(this);
  if (workload == "crossed") return crossed(this);
  if (workload == "glmm_negbin") return glmm_negbin(this);
  if (workload == "lattice") return lattice(this);
  if (workload == "sam") return sam(this);
  return state_space(this);
}
