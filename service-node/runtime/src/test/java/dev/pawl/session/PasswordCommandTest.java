package dev.pawl.session;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PasswordCommandTest {
    @RegisterExtension
    static final Workshop SHOP = Workshop.inThisJvm();

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "true | printed nothing",
                "echo the vault is sealed >&2; exit 4 | exited with code 4: the vault is sealed",
                "echo hunter$((1+1)); echo no hunter$((1+1)) >&2; false | no ***",
                "no-such-vault | not found",
                "head -c 65536 /dev/zero | over 64 KiB"
            })
    void vaultThatGivesNoPasswordFailsTheSessionWithItsReason(String command, String reason) throws IOException {
        SHOP.use(SHOP.sqlite("CREATE TABLE t (n int)"), "password-command: '" + command + "'");

        assertThat(SHOP.load("sources: {s: {connection: db, table: t}}\ntargets: [{file: out.csv}]")
                        .fails("the password of db", reason)
                        .getError())
                .doesNotContain("hunter2");
    }
}
