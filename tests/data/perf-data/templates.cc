// A threaded program full of templates. It runs for as many milliseconds of CPU time as it is told.
#include <algorithm>
#include <cstdlib>
#include <ctime>
#include <functional>
#include <map>
#include <memory>
#include <pthread.h>
#include <random>
#include <regex>
#include <sstream>
#include <string>
#include <thread>
#include <unordered_map>
#include <vector>

static volatile size_t sink;

template <typename Key> Key make_key(unsigned number)
{
    return static_cast<Key>(number);
}

template <> std::string make_key<std::string>(unsigned number)
{
    return "key-" + std::to_string(number);
}

template <typename Map> size_t count_keys(std::mt19937 &random)
{
    Map counts;

    for (int i = 0; i < 2000; i++)
        counts[make_key<typename Map::key_type>(random() % 700)]++;
    return counts.size();
}

template <typename Key> size_t sort_keys(std::mt19937 &random)
{
    std::vector<Key> keys;

    std::generate_n(std::back_inserter(keys), 1500, [&] { return make_key<Key>(random()); });
    std::sort(keys.begin(), keys.end(), [](const Key &a, const Key &b) { return b < a; });
    std::stable_sort(keys.begin(), keys.end());
    return std::unique(keys.begin(), keys.end()) - keys.begin();
}

template <int Depth> struct Tree {
    std::unique_ptr<Tree<Depth - 1>> left = std::make_unique<Tree<Depth - 1>>();
    std::shared_ptr<Tree<Depth - 1>> right = std::make_shared<Tree<Depth - 1>>();
    size_t size() const
    {
        return left->size() + right->size();
    }
};

template <> struct Tree<0> {
    size_t size() const
    {
        return 1;
    }
};

size_t match_addresses(std::mt19937 &random)
{
    static const std::regex address("([a-z]+)([0-9]*)@([a-z]+)\\.(com|org)");
    std::ostringstream out;

    for (int i = 0; i < 60; i++)
        out << "user" << random() % 1000 << "@example.org ";
    std::string text = out.str();
    return std::distance(std::sregex_iterator(text.begin(), text.end(), address), {});
}

static void work(int number, long milliseconds)
{
    const std::vector<std::function<size_t(std::mt19937 &)>> jobs = {
        count_keys<std::map<std::string, int>>,
        count_keys<std::map<long, int>>,
        count_keys<std::unordered_map<std::string, int>>,
        count_keys<std::unordered_map<int, int>>,
        sort_keys<std::string>,
        sort_keys<double>,
        match_addresses,
        [](std::mt19937 &) { return Tree<10>().size(); },
    };
    std::mt19937 random(number);

    pthread_setname_np(pthread_self(), ("worker-" + std::to_string(number)).c_str());
    while (std::clock() < milliseconds * (CLOCKS_PER_SEC / 1000)) {
        for (const auto &job : jobs)
            sink = sink + job(random);
    }
}

int main(int argc, char **argv)
{
    std::vector<std::thread> threads;

    for (int i = 0; i < 4; i++)
        threads.emplace_back(work, i, argc > 1 ? std::atol(argv[1]) : 300);
    for (auto &thread : threads)
        thread.join();
}
