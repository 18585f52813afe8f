package dev.pawl.app;

import dev.pawl.client.Login;
import dev.pawl.gateway.Accounts;
import dev.pawl.storage.Storage;
import java.io.IOException;

/** A cluster's first user. */
final class Administrator {
    private static final String NAME = "admin";

    private Administrator() {}

    /** Makes the user, or gives it a new password. */
    static Login reset(Storage storage) throws IOException {
        return Login.password(NAME, new Accounts(storage).resetAdministrator(NAME));
    }
}
