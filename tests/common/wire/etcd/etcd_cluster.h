#pragma once

#include <sys/types.h>

#include <cstddef>
#include <string>
#include <vector>

#include "common/wire/system/address.h"
#include "tests/support/temporary_directory.h"

namespace livegrid::test {

// Real etcd processes on free loopback ports, which end with this object or with the test program.
class EtcdCluster {
 public:
  // Nothing runs yet.
  explicit EtcdCluster(size_t members);
  ~EtcdCluster();

  std::vector<Address> endpoints() const;

  // Starts the members that are not running, and waits until all of them serve.
  void Start(const std::vector<std::string>& flags = {});
  void Kill(size_t member);
  void Signal(size_t member, int signal);
  size_t Leader();
  // Of a member that is not running. It is safe to copy, replace or remove.
  std::filesystem::path DataOf(size_t member) const;

  // What etcdctl prints, less the last newline. Throws if it fails.
  std::string Control(std::vector<std::string> arguments, size_t member = 0,
                      const std::string& input = "");

 private:
  struct Member {
    Address client;
    Address peer;
    pid_t process = 0;
  };

  TemporaryDirectory directory_;
  std::vector<int> reservations_;  // Sockets that keep others from being given the ports.
  std::vector<Member> members_;
};

}  // namespace livegrid::test
