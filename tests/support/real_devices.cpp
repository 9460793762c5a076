#include "support/device_names.hpp"

std::vector<std::string> surewarp::test::cuda_job_devices() { return {"cpu", "cuda"}; }
