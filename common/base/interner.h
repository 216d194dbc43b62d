#pragma once

#include <absl/container/node_hash_map.h>

#include <memory>
#include <string>

namespace livegrid {

// Shares equal objects for as long as anyone holds them. It must outlive them, on one thread.
template <typename T>
class Interner {
 public:
  // `make` returns a T, and is called only if no object has this key.
  template <typename Make>
  std::shared_ptr<T> Get(const std::string& key, Make make) {
    auto& entry = *objects_.try_emplace(key).first;
    if (std::shared_ptr<T> held = entry.second.lock()) return held;
    std::shared_ptr<T> made(new T(make()), [this, &key = entry.first](T* object) {
      objects_.erase(objects_.find(key));
      delete object;
    });
    entry.second = made;
    return made;
  }

 private:
  absl::node_hash_map<std::string, std::weak_ptr<T>> objects_;
};

}  // namespace livegrid
