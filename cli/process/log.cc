#include "cli/process/log.h"

#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>

#include <array>

#include "cli/output/terminal_text.h"

namespace livegrid::cli {

void StartLogging() {
  spdlog::set_default_logger(spdlog::stderr_color_mt("livegrid"));
  spdlog::set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %^%l%$ %v", spdlog::pattern_time_type::utc);
}

void Log(LogLevel level, std::string_view message) {
  constexpr std::array kLevels = {spdlog::level::info, spdlog::level::warn, spdlog::level::err};
  const std::string line = Printable(message);
  spdlog::default_logger_raw()->log(kLevels[static_cast<size_t>(level)],
                                    spdlog::string_view_t(line));
}

}  // namespace livegrid::cli
