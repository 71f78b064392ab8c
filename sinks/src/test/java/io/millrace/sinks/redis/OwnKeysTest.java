package io.millrace.sinks.redis;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class OwnKeysTest {
    @Test
    void namesCannotCollideOrChooseASlot() {
        OwnKeys keys = new OwnKeys("a:b", "{c}", "é %");
        assertThat(keys.progress()).isEqualTo("millrace:a%3Ab:%7Bc%7D:%C3%A9+%25:progress");
        assertThat(OwnKeys.ofMember("a:b", keys.member())).contains(keys);
        assertThat(OwnKeys.ofMember("a:b", "100%:x")).isEmpty();
    }

    @Test
    void everySlotHasItsKeyForGood() {
        for (int slot = 0; slot < 16_384; slot++) {
            assertThat(Request.slotOf(OwnKeys.inSlot("k", slot))).isEqualTo(slot);
        }
        assertThat(OwnKeys.inSlot("k", 13_907)).isEqualTo("k:{0}");
    }
}
