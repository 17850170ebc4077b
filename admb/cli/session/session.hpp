#pragma once

#include "admb/analysis/problem.hpp"

namespace admb {

/// Answers the requests of docs/protocol.md, until the client closes its end. A request that is itself at fault is
/// refused. What the model throws is passed on, and ends the program, since its state is then unknown.
void serve_session(Problem& problem);

}  // namespace admb
