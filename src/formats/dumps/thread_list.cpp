#include "formats/dumps/thread_list.hpp"

#include <iterator>
#include <unordered_set>

#include "base/text.hpp"

namespace hotscope::formats {

void ThreadList::add(Thread&& thread) {
  constexpr std::size_t kUsualThreads = 32;
  ++count_;
  if (threads_.size() == kMostThreads) threads_.pop_back();
  if (threads_.empty()) threads_.reserve(kUsualThreads);
  auto room = take_room();
  threads_.emplace_back(std::move(thread)).frames = std::move(room);
}

SharedList<Frame> ThreadList::take_room() {
  constexpr std::size_t kUsualDepth = 16;
  if (threads_.empty()) {
    SharedList<Frame> room;
    room.edit().reserve(kUsualDepth);
    return room;
  }
  auto room = std::exchange(threads_.back().frames, {});
  if (room.empty()) return room;
  auto& read = room.edit();
  if (threads_.size() > 1 && threads_.end()[-2].frames.items() == read) {
    threads_.back().frames = threads_.end()[-2].frames;
  } else {
    threads_.back().frames = std::vector(std::move_iterator(read.begin()), std::move_iterator(read.end()));
  }
  read.clear();
  return room;
}

void ThreadList::add_frame(const Frame& frame) {
  auto& thread = threads_.back();
  if (!thread.stack_ends.empty() || !allowance_.grant(thread.frames.size())) {
    if (thread.stack_ends.empty()) thread.stack_ends = FrameAllowance::kStackEnds;
    return;
  }
  thread.frames.edit().push_back(frame);
}

Threads ThreadList::take(std::string& problem) {
  take_room();
  Threads list{.threads = std::move(threads_)};
  if (allowance_.refused_any()) {
    problem = fmt::format("it has over {} frames in one dump; later stacks were cut short", Count{kMostWholeFrames});
  }
  if (count_ > std::ssize(list.threads)) {
    list.partial = problem = fmt::format("only the first {} threads of a dump were kept", Count{kMostThreads});
  }
  *this = {};
  return list;
}

std::string unowned_locks(const Threads& threads) {
  std::unordered_set<Address> held;
  for (const auto& thread : threads.threads) {
    for (const auto& lock : thread.locks) {
      if (!is_awaited(lock)) held.insert(lock.object);
    }
  }
  for (const auto& thread : threads.threads) {
    for (const auto& lock : thread.locks) {
      const bool exclusive = lock.relation == LockRelation::kEntering ||
                             (lock.relation == LockRelation::kParkedOn && contains(lock.type, "Lock$"));
      if (exclusive && lock.owner.empty() && !held.contains(lock.object)) {
        return fmt::format("the dump does not say who holds the lock that \"{}\" waits for", thread.name);
      }
    }
  }
  return {};
}

}  // namespace hotscope::formats
