package dev.pawl.logins;

import dev.pawl.v1.Grant;
import java.util.List;

/**
 * Somebody whom a security domain vouches for.
 *
 * @param name as Pawl knows them: NAME@DOMAIN
 * @param subject the domain's id for them, which a later namesake does not have
 * @param grants those of their groups
 */
public record Identity(String name, String subject, List<Grant> grants) {}
