#include "stated/agent/hardware.h"

#include "common/take.h"
#include "common/text.h"
#include "server/memory.h"
#include "stated/agent/disk.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdio.h>

#define PCI_DEVICES "sys/bus/pci/devices"

enum {
    VALUE_MAX = 255,
    VENDOR_NVIDIA = 0x10de,
    VENDOR_AMD = 0x1002,
    VENDOR_INTEL = 0x8086,
    ATI_ES1000 = 0x515e, /* the console of many old servers */
    CLASS_VGA = 0x0300,
    CLASS_3D = 0x0302,
    CLASS_OTHER_DISPLAY = 0x0380,
    CLASS_ACCELERATOR = 0x1200
};

struct survey {
    int root;
    json_t *attrs;
    struct buffer text; /* of the last file */
};

static void put(struct survey *survey, const char *key, struct span value)
{
    struct buffer clean = { 0 };

    text_add_clean(&clean, text_cut(span_trim(value), VALUE_MAX));
    if (buffer_len(&clean))
        json_object_set_new(survey->attrs, key, json_string(buffer_text(&clean)));
    buffer_release(&clean);
}

static void put_number(struct survey *survey, const char *key, int64_t number)
{
    if (number > 0)
        json_object_set_new(survey->attrs, key, json_sprintf("%" PRId64, number));
}

/* Empty if it cannot be read; followed by a NUL. */
static struct span read_file(struct survey *survey, const char *path)
{
    disk_read(survey->root, &survey->text, "%s", path);
    return span_of(buffer_text(&survey->text));
}

static int64_t leading_number(struct span text)
{
    return text.len ? strtoll(text.data, NULL, 10) : 0;
}

/* Arm gives only the numbers of the maker and the part. */
static void put_processor_type(struct survey *survey, struct span cpuinfo)
{
    struct span maker = disk_find_value(cpuinfo, "CPU implementer"),
                part = disk_find_value(cpuinfo, "CPU part");
    char text[64];

    if (maker.len && part.len) {
        snprintf(text, sizeof(text), "Arm %.*s:%.*s", (int)maker.len, maker.data, (int)part.len, part.data);
        put(survey, "cpu_type", span_of(text));
    }
    put(survey, "cpu_type", disk_find_value(cpuinfo, "cpu")); /* POWER */
    put(survey, "cpu_type", disk_find_value(cpuinfo, "model name"));
}

static void survey_processors(struct survey *survey)
{
    struct span rest = read_file(survey, "proc/cpuinfo");
    struct string_table sockets = { 0 };
    int64_t count = 0;

    put_processor_type(survey, rest);
    for (struct span line; take_line(&rest, &line);) {
        struct span socket = disk_find_value(line, "physical id");
        count += disk_find_value(line, "processor").len > 0;
        if (socket.len)
            memory_intern(&sockets, socket);
    }
    put_number(survey, "cpus", count);
    put_number(survey, "sockets", (int64_t)sockets.count);
    string_table_release(&sockets);
    /* The speed in cpuinfo is that of the moment. */
    int64_t khz = leading_number(read_file(survey, "sys/devices/system/cpu/cpu0/cpufreq/base_frequency"));
    if (!khz)
        khz = leading_number(read_file(survey, "sys/devices/system/cpu/cpu0/cpufreq/cpuinfo_max_freq"));
    put_number(survey, "cpu_mhz", khz / 1000);
}

static long read_pci_number(struct survey *survey, const char *device, const char *file)
{
    disk_read(survey->root, &survey->text, PCI_DEVICES "/%s/%s", device, file);
    return strtol(buffer_text(&survey->text), NULL, 16);
}

/* The maker's name, or NULL unless it is a GPU for computing. */
static const char *gpu_maker(long class, long vendor, long id)
{
    bool is_headless = class == CLASS_3D || class == CLASS_OTHER_DISPLAY;

    if (vendor == VENDOR_NVIDIA && (is_headless || class == CLASS_VGA))
        return "NVIDIA";
    if (vendor == VENDOR_AMD && id != ATI_ES1000 &&
        (is_headless || class == CLASS_VGA || class == CLASS_ACCELERATOR))
        return "AMD";
    return vendor == VENDOR_INTEL && is_headless ? "Intel" : NULL;
}

/* Returns whether the device is a GPU. */
static bool add_gpu_type(struct survey *survey, const char *device, struct string_table *types)
{
    long class = read_pci_number(survey, device, "class") >> 8;
    char numbers[64];

    if (class >> 8 != CLASS_VGA >> 8 && class != CLASS_ACCELERATOR)
        return false;
    long vendor = read_pci_number(survey, device, "vendor"), id = read_pci_number(survey, device, "device");
    const char *maker = gpu_maker(class, vendor, id);
    if (!maker)
        return false;
    snprintf(numbers, sizeof(numbers), "%s %04lx:%04lx", maker, vendor, id);
    disk_read(survey->root, &survey->text, "proc/driver/nvidia/gpus/%s/information", device);
    struct span type = disk_find_value(buffer_span(&survey->text), "Model");
    if (!type.len && disk_read(survey->root, &survey->text, PCI_DEVICES "/%s/product_name", device) == 0)
        type = span_trim(buffer_span(&survey->text));
    memory_intern(types, type.len ? type : span_of(numbers));
    return true;
}

static void survey_gpus(struct survey *survey)
{
    struct string_table types = { 0 };
    struct dirent **devices;
    int count = scandirat(survey->root, PCI_DEVICES, &devices, NULL, alphasort), gpus = 0;

    if (count < 0)
        return;
    for (int i = 0; i < count; i++) {
        gpus += devices[i]->d_name[0] != '.' && add_gpu_type(survey, devices[i]->d_name, &types);
        free(devices[i]);
    }
    free(devices);
    buffer_clear(&survey->text);
    for (size_t i = 0; i < types.count; i++)
        buffer_printf(&survey->text, "%s%s", i ? ", " : "", string_table_get(&types, i).data);
    json_object_set_new(survey->attrs, "gpus", json_sprintf("%d", gpus));
    json_object_set_new(survey->attrs, "gpu_type", json_string(""));
    put(survey, "gpu_type", buffer_span(&survey->text));
    string_table_release(&types);
}

json_t *hardware_survey(int root)
{
    struct survey survey = { .root = root, .attrs = memory_require(json_object()) };

    survey_processors(&survey);
    put_number(&survey, "memory_mb",
               leading_number(disk_find_value(read_file(&survey, "proc/meminfo"), "MemTotal")) / 1024);
    survey_gpus(&survey);
    put(&survey, "kernel", read_file(&survey, "proc/sys/kernel/osrelease"));
    put(&survey, "boot_id", read_file(&survey, "proc/sys/kernel/random/boot_id"));
    buffer_release(&survey.text);
    return survey.attrs;
}
