apiVersion: v2
name: nfs-provisioner
description: The names, selectors and values that an upgrade from OpenEBS 0.11's chart must deal with.
version: 0.11.0
