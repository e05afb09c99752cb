#pragma once

#include "sim/search/automata/ledger.hpp"
