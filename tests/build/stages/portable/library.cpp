// Each line mixes old parts of libstdc++, which the system has, with newer ones that are linked in.
#include <filesystem>
#include <iomanip>
#include <iostream>
#include <regex>
#include <sstream>
#include <thread>

int main()
{
    std::string text = std::ostringstream().str();
    text.reserve();
    text += "2020";
    text.data()[3] = '6';

    std::tm time{};
    std::stringstream first(text), second(std::move(first));
    second >> std::get_time(&time, "%Y");
    std::thread([&] { std::cout << time.tm_year << ' '; }).join();
    std::cout << std::regex_match(text, std::regex("\\d+")) << ' ';
    try {
        std::filesystem::file_size("/no/such/file");
    } catch (const std::system_error &error) {
        std::cout << (error.code() == std::errc::no_such_file_or_directory) << '\n';
    }
}
