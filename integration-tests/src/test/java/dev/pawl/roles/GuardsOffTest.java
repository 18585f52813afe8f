package dev.pawl.roles;

/** Shows that each way out is a real one. */
class GuardsOffTest extends WaysOut {
    @Override
    String off() {
        return "private-paths,password-files,confinement,os-users,deploy-rights,"
                + "profile-rights,secret-values,audit-first";
    }
}
