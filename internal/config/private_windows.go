package config

import (
	"io/fs"

	"golang.org/x/sys/windows"
)

// private has little to check on Windows, where each user has a temp folder of their own.
func private(dir fs.FileInfo) bool { return dir.IsDir() }

// makePrivate leaves a folder, and so the keys and the socket in it, to the user
// and the system. Modes mean nothing here, and outside the user's profile a folder
// inherits access for everyone who can log in.
func makePrivate(dir string) error {
	user, err := windows.GetCurrentProcessToken().GetTokenUser()
	if err != nil {
		return err
	}
	wanted, err := windows.SecurityDescriptorFromString("D:PAI(A;OICI;FA;;;SY)(A;OICI;FA;;;" + user.User.Sid.String() + ")")
	if err != nil {
		return err
	}
	// Setting it visits every file below.
	if now, err := windows.GetNamedSecurityInfo(dir, windows.SE_FILE_OBJECT, windows.DACL_SECURITY_INFORMATION); err == nil && now.String() == wanted.String() {
		return nil
	}
	list, _, err := wanted.DACL()
	if err != nil {
		return err
	}
	return windows.SetNamedSecurityInfo(dir, windows.SE_FILE_OBJECT, windows.DACL_SECURITY_INFORMATION|windows.PROTECTED_DACL_SECURITY_INFORMATION, nil, nil, list, nil)
}
