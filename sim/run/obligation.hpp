#pragma once

#include "sim/process/obligation.hpp"
