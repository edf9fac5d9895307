#include "base/ledger.h"

#include "base/machine.h"

bool hb_undertake(hb_ledger *ledger, const char *step, double seconds, double bytes)
{
    const double patience = 0.3;
    if (!ledger)
        return true;
    ledger->seconds += seconds;
    ledger->bytes += bytes;
    if (!ledger->rehearsal || seconds <= patience)
        return true;
    ledger->skipped = ledger->skipped ? ledger->skipped : step;
    return false;
}

hb_status hb_afford(const hb_quote *blamed, double bytes, const char *what, hb_error *err)
{
    const double limit = bytes < 1e7 ? bytes : hb_memory_limit(); /* Asking takes time. */
    if (bytes <= limit)
        return HB_OK;
    hb_reject(err, blamed->place, "%s would need about %.3g GB of memory, and there are %.3g GB",
              what, bytes / 1e9, limit / 1e9);
    return hb_hint(err, "make %s smaller, or use a larger machine", blamed->key);
}
