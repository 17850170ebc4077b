#include "admb/device/backend.hpp"

namespace admb {

const std::vector<Backend*>& opencl_backends() {
  static const std::vector<Backend*> none;
  return none;
}

}  // namespace admb
