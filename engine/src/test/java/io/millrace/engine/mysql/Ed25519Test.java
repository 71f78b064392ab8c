package io.millrace.engine.mysql;

import static org.assertj.core.api.Assertions.assertThat;

import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.Signature;
import java.security.spec.EdECPrivateKeySpec;
import java.security.spec.NamedParameterSpec;
import java.util.Random;
import org.junit.jupiter.api.Test;

class Ed25519Test {
    @Test
    void signsAsTheJdkDoesWhenThePasswordHasTheLengthOfAKey() throws GeneralSecurityException {
        Random random = new Random(25519);
        for (int i = 0; i < 4; i++) {
            byte[] password = new byte[32];
            byte[] nonce = new byte[32];
            random.nextBytes(password);
            random.nextBytes(nonce);
            Signature jdk = Signature.getInstance("Ed25519");
            jdk.initSign(KeyFactory.getInstance("Ed25519")
                    .generatePrivate(new EdECPrivateKeySpec(NamedParameterSpec.ED25519, password)));
            jdk.update(nonce);

            assertThat(Ed25519.sign(password, nonce)).isEqualTo(jdk.sign());
        }
    }
}
